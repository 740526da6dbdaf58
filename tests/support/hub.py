"""A stand-in for GitHub: a bare remote, and the part of the API that the real `gh` asks for on teamrun's behalf.

gh reaches it as a proxy on loopback. A test plays CI and the reviewers.
"""

import json
import re
import subprocess
import threading
import time
from itertools import count
from urllib.parse import parse_qs, unquote, urlsplit

import graphql

from tests.support import github_answers as answers
from tests.support import package_managers, packages
from tests.support.loopback import LoopbackServer, QuietHandler
from tests.support.repositories import commit, git

GH = "gh==2.102.0"
NUMBER = 7
URL = f"{answers.WEB}/pull/{NUMBER}"
OWNER = "owner"
"""Whose login gh has."""
_WRAPPER = """#!/bin/sh
export GH_HOST={host} GH_REPO={host}/{repository} GH_CONFIG_DIR='{folder}' GH_TELEMETRY=false
export GH_TOKEN=made-up-token HTTP_PROXY={proxy} http_proxy={proxy} NO_PROXY= no_proxy=
exec '{program}' "$@"
"""


def install():
    packages.once(package_managers.SHARED, GH, packages.from_conda)


def _selected(value, selections, variables, fragments):
    """What a GraphQL query picks from a dictionary. A function there takes the field's arguments."""
    if isinstance(value, list):
        return [_selected(each, selections, variables, fragments) for each in value]
    if value is None or not selections:
        return value
    picked = {}
    for field in selections.selections:
        if isinstance(field, graphql.FieldNode):
            found = value[field.name.value]
            given = {a.name.value: graphql.value_from_ast_untyped(a.value, variables) for a in field.arguments or ()}
            found = found(**given) if callable(found) else found
            picked[(field.alias or field.name).value] = _selected(found, field.selection_set, variables, fragments)
        else:
            part = fragments[field.name.value] if isinstance(field, graphql.FragmentSpreadNode) else field
            if part.type_condition.name.value == value["__typename"]:
                picked |= _selected(value, part.selection_set, variables, fragments)
    return picked


def _connection(nodes):
    def page(first=0, after=None, last=0, **_):
        start = max(0, len(nodes) - last) if last else int(after or 0)
        end = start + (first or last)
        more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"totalCount": len(nodes), "nodes": nodes[start:end], "pageInfo": more}

    return page


class _Handler(QuietHandler):
    def _sent(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + len(b"\r\n")).removesuffix(b"\r\n"))
        return b"".join(chunks)

    def _answer(self):
        address, sent = urlsplit(self.path), self._sent()
        request = (self.command, unquote(address.path), parse_qs(address.query), json.loads(sent or "null"))
        with self.server.lock:
            status, body, headers = self.server.answer(*request)
            self.server.requests.append((*request, status, body))
        self.server.before_answering(*request)
        kind = "text/plain" if isinstance(body, str) else "application/json; charset=utf-8"
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Type": kind, "Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = _answer  # noqa: N815 - the base class looks for these names


class Pull:
    def __init__(self, hub, number, given):
        self.hub, self.number, self.state = hub, number, "OPEN"
        self.title, self.body, self.is_draft = given["title"], given["body"], given["draft"]
        self.branch, self.base = given["headRefName"], given["baseRefName"]
        self.reviews, self.lines, self.resolved = [], [], set()

    @property
    def head(self):
        return self.hub.tip(self.branch)

    def say(self, author, text):
        self.hub.say(self.number, author, text)

    def review(self, author, text="", lines=(), state="COMMENTED", **place):
        """Returns the ids of its comments on lines."""
        with self.hub.lock:
            number, head = next(self.hub.ids), self.head
            self.reviews.append(answers.review(number, author, text, state, head))
            place = {"pull_request_review_id": number, "path": "feature.txt", "original_line": 1} | place
            made = [answers.line_comment(next(self.hub.ids), author, line, head, **place) for line in lines]
            self.lines += made
            return [each["id"] for each in made]

    def replies(self, thread):
        return [each["body"] for each in self.lines if each.get("in_reply_to_id") == thread]

    def conflicts(self):
        trial = ["git", "-C", self.hub.remote, "merge-tree", "--write-tree", self.base, self.branch]
        return subprocess.run(trial, capture_output=True, check=False).returncode != 0

    def merge(self):
        """As a squash, so the base never holds the branch's commits."""
        clone = self.hub.clone(self.base)
        git(clone, "merge", "--squash", f"origin/{self.branch}")
        git(clone, "commit", "-m", self.title)
        with self.hub.lock:
            git(clone, "push", "origin", self.base)
            self.state = "MERGED"

    def node(self):
        head = self.head
        jobs = [*self.hub.check_runs.get(head, {}).values(), *self.hub.statuses.get(head, {}).values()]
        results = {each.get("conclusion", each.get("state")) for each in jobs}
        overall = "FAILURE" if "failure" in results else "PENDING" if results & {None, "pending"} else "SUCCESS"
        rollup = {"state": overall, "contexts": _connection(jobs)} if jobs else None
        threads = [
            {"isResolved": each["id"] in self.resolved, "comments": _connection([{"id": each["node_id"]}])}
            for each in self.lines
            if "in_reply_to_id" not in each
        ]
        return {
            "__typename": "PullRequest",
            "id": f"PR{self.number}",
            "number": self.number,
            "url": f"{answers.WEB}/pull/{self.number}",
            "title": self.title,
            "body": self.body,
            "author": _actor(OWNER),
            "state": self.state,
            "isDraft": self.is_draft,
            "isCrossRepository": False,
            "mergeable": lambda: "CONFLICTING" if self.conflicts() else "MERGEABLE",
            "reviewDecision": "APPROVED" if any(each["state"] == "APPROVED" for each in self.reviews) else None,
            "updatedAt": answers.THEN,
            "headRefName": self.branch,
            "headRefOid": head,
            "headRepositoryOwner": _actor(OWNER),
            "baseRefName": self.base,
            "baseRefOid": lambda: git(self.hub.remote, "merge-base", self.base, self.branch),
            "comments": _connection(self.hub.comments.get(self.number, [])),
            "reviews": _connection(self.reviews),
            "reviewThreads": _connection(threads),
            "commits": _connection([{"commit": {"statusCheckRollup": rollup}}]),
        }


def _actor(login):
    return {"__typename": "User", "id": f"U{login}", "login": login, "name": login}


_REPOSITORY = {
    "__typename": "Repository",
    "id": "R1",
    "databaseId": 4,
    "name": "project",
    "owner": _actor(OWNER),
    "sshUrl": f"git@{answers.HOST}:{answers.REPOSITORY}.git",
    "viewerPermission": "ADMIN",
    "defaultBranchRef": {"name": "main"},
    **dict.fromkeys(("description", "parent")),
    **dict.fromkeys(("hasIssuesEnabled", "hasWikiEnabled"), True),
    **dict.fromkeys(("mergeCommitAllowed", "rebaseMergeAllowed", "squashMergeAllowed"), True),
}


class Hub(LoopbackServer):
    """It becomes the project's `origin`. With `env`, teamrun finds a gh that talks to it."""

    def __init__(self, folder, project):
        super().__init__(_Handler)
        if not packages.is_installed(package_managers.SHARED, GH):
            raise RuntimeError("gh is not installed. Run: make fetch")
        self.folder, self.remote = folder, folder / f"{answers.REPOSITORY}.git"
        self.lock, self.ids, self.requests = threading.RLock(), count(100), []
        self.pulls, self.issues, self.comments = {}, {}, {}
        self.check_runs, self.statuses, self.logs = {}, {}, {}
        self.roles = {OWNER: "admin"}
        """Anyone else may read."""
        self.limited_until = self.limits_for = 0
        """With `limits_for`, the next request begins a rate limit of that many seconds."""
        self.breaks_on = None
        """The next request whose body holds this is carried out, and answered with an error."""
        self.before_answering = lambda *_request: None
        folder.mkdir()
        program = packages.folder_of(package_managers.SHARED, GH) / "conda/bin/gh"
        names = {"host": answers.HOST, "repository": answers.REPOSITORY, "proxy": self.url}
        (folder / "gh").write_text(_WRAPPER.format(folder=folder, program=program, **names))
        (folder / "gh").chmod(0o755)
        self.env = {"PATH": f"{folder}:/usr/bin:/bin"}
        git(project, "clone", "--bare", ".", str(self.remote))
        git(project, "remote", "add", "origin", str(self.remote))
        git(project, "fetch", "origin")
        threading.Thread(target=self.serve_forever, args=(None,), daemon=True).start()  # until the tests end

    # What a test does and looks at

    @property
    def pull(self):
        """The newest."""
        return self.pulls[max(self.pulls)]

    def tip(self, branch):
        return git(self.remote, "rev-parse", branch)

    def files(self, run):
        return git(self.remote, "diff", "--name-only", f"main...teamrun/{run.id}").split()

    def clone(self, branch):
        folder = self.folder / f"clone-{next(self.ids)}"
        someone = ("--config=user.name=Someone", "--config=user.email=someone@example.com")
        git(self.folder, "clone", "--branch", branch, *someone, str(self.remote), str(folder))
        return folder

    def push(self, branch, files, message="Someone's change"):
        commit(clone := self.clone(branch), files, message)
        git(clone, "push", "origin", branch)

    def open_issue(self, number, title, body, author="reporter", state="OPEN"):
        fields = {"number": number, "title": title, "body": body, "state": state, "author": _actor(author)}
        self.issues[number] = fields | {"__typename": "Issue", "id": f"I{number}"}
        self.issues[number]["url"] = f"{answers.WEB}/issues/{number}"

    def say(self, number, author, text):
        self.comments.setdefault(number, []).append(made := answers.comment(next(self.ids), author, text))
        return made

    def job(self, branch, name, conclusion, log=""):
        """A job of GitHub Actions on the branch's tip. With no conclusion, it still runs."""
        with self.lock:
            number, tip = next(self.ids), self.tip(branch)
            self.check_runs.setdefault(tip, {})[name] = answers.check_run(number, tip, name, conclusion)
            self.logs[number] = "".join(f"2030-01-01T00:00:00.0000000Z {line}\n" for line in log.splitlines())

    def set_status(self, branch, context, state, description):
        with self.lock:
            made = answers.status(next(self.ids), context, state, description)
            self.statuses.setdefault(self.tip(branch), {})[context] = made

    # What gh is told

    def answer(self, method, path, query, body):
        if self.limits_for:
            self.limited_until, self.limits_for = time.time() + self.limits_for, 0
        if time.time() < self.limited_until:
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(self.limited_until) + 1}
            refusal = {"message": "API rate limit exceeded for user ID 1."}
            if path == "/graphql":
                return 200, {"errors": [refusal | {"type": "RATE_LIMITED"}]}, headers
            return 403, refusal, headers
        if path == "/graphql":
            answer = 200, self._graphql(body["query"], body.get("variables") or {}), {}
        else:
            answer = self._rest(f"{method} {path.removeprefix(f'/repos/{answers.REPOSITORY}/')}", query, body)
        if self.breaks_on and self.breaks_on in json.dumps(body):
            self.breaks_on = None
            return 502, {"message": "Server Error"}, {}
        return answer

    def _graphql(self, query, variables):
        definitions = graphql.parse(query).definitions
        operation = next(each for each in definitions if isinstance(each, graphql.OperationDefinitionNode))
        fragments = {each.name.value: each for each in definitions if each is not operation}
        errors = []

        def numbered(number):
            if found := self.issues.get(number) or (number in self.pulls and self.pulls[number].node()):
                return found
            message = f"Could not resolve to an issue or pull request with the number of {number}."
            errors.append({"type": "NOT_FOUND", "path": ["repository", "issue"], "message": message})
            return None

        def listed(**given):
            wanted = given.get("headRefName") or given.get("headBranch")
            pulls = (each for each in self.pulls.values() if each.branch == wanted and each.state in given["states"])
            return _connection([each.node() for each in pulls])(first=given["first"])

        def create(**given):
            number = NUMBER + len(self.pulls)
            self.pulls[number] = Pull(self, number, given["input"])
            return {"pullRequest": self.pulls[number].node()}

        finders = {"issueOrPullRequest": numbered, "pullRequest": numbered, "pullRequests": listed}
        issues = [each | {"comments": _connection([])} for each in self.issues.values()]
        repository = _REPOSITORY | finders | {"issues": _connection(issues)}
        root = {"repository": repository, "createPullRequest": create, "viewer": _actor(OWNER)}
        data = _selected(root, operation.selection_set, variables, fragments)
        return {"data": data} | ({"errors": errors} if errors else {})

    def _rest(self, request, query, body):
        def page(items, key=None, **around):
            size, number = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
            link = f'<{answers.API}/{request.partition(" ")[2]}?per_page={size}&page={number + 1}>; rel="next"'
            shown = items[(number - 1) * size : number * size]
            return 200, around | {key: shown} if key else shown, {"Link": link} if number * size < len(items) else {}

        def check_runs(revision):
            found = list(self.check_runs.get(self.tip(revision), {}).values())
            return page(found, "check_runs", total_count=len(found))

        def statuses(revision):
            found = list(self.statuses.get(tip := self.tip(revision), {}).values())
            state = next(
                (each["state"] for each in found if each["state"] != "success"), "success" if found else "pending"
            )
            return page(found, "statuses", **answers.combined_status(tip, state, len(found)))

        def reply(number, thread):
            pull = self.pulls[int(number)]
            if not any(each["id"] == int(thread) and "in_reply_to_id" not in each for each in pull.lines):
                return None
            pull.review(OWNER, lines=[body["body"]], in_reply_to_id=int(thread))
            return 201, pull.lines[-1], {}

        def edit(number):
            vars(self.pulls[int(number)]).update(body)
            return 200, {"number": int(number), **body}, {}

        def permission(login):
            return None if "[" in login else (200, answers.permission(login, self.roles.get(login, "read")), {})

        routes = {
            r"GET issues/(\d+)/comments": lambda n: page(self.comments.get(int(n), [])),
            r"POST issues/(\d+)/comments": lambda n: (201, self.say(int(n), OWNER, body["body"]), {}),
            r"PATCH pulls/(\d+)": edit,
            r"GET pulls/(\d+)/reviews": lambda n: page(self.pulls[int(n)].reviews),
            r"GET pulls/(\d+)/comments": lambda n: page(self.pulls[int(n)].lines),
            r"POST pulls/(\d+)/comments/(\d+)/replies": reply,
            r"GET commits/(.+)/check-runs": check_runs,
            r"GET commits/(.+)/status": statuses,
            r"GET collaborators/(.+)/permission": permission,
            r"GET actions/jobs/(\d+)/logs": lambda n: (302, "", {"Location": f"http://logs.{answers.HOST}/log/{n}"}),
            r"GET /log/(\d+)": lambda n: (200, self.logs[int(n)], {}),
        }
        matched = ((route, re.fullmatch(pattern, request)) for pattern, route in routes.items())
        answer = next((route(*found.groups()) for route, found in matched if found), None)
        return answer or (404, {"message": "Not Found"}, {})
