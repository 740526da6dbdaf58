"""Reading a pull request: how it stands, its jobs, and what people have written on it."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from teamrun.activities.github.gh import Api, GitHubError, Json, is_missing
from teamrun.domain.github import jobs
from teamrun.domain.github.jobs import Job, JobState
from teamrun.domain.github.remarks import Remark, Strangers
from teamrun.domain.publishing import PullRequestState
from teamrun.domain.text import one_line, shorten

STRANGER_FOR = timedelta(hours=1)
NAME_LENGTH = 120
_GLANCE = """state isDraft mergeable reviewDecision updatedAt headRefOid baseRefName baseRefOid
comments { totalCount } reviews { totalCount } reviewThreads { totalCount }
commits(last: 1) { nodes { commit { statusCheckRollup { state contexts { totalCount } } } } }"""
_THREADS = """reviewThreads(first: 100, after: %s) {
pageInfo { hasNextPage endCursor } nodes { isResolved comments(first: 1) { nodes { id } } } }"""
_STATES: dict[str | None, JobState] = {
    None: JobState.RUNNING,
    "pending": JobState.RUNNING,
    "success": JobState.PASSED,
    "neutral": JobState.PASSED,
    "skipped": JobState.PASSED,
    "failure": JobState.RED,
    "timed_out": JobState.RED,
    "error": JobState.RED,
}
_ASKING = {"COMMENTED", "CHANGES_REQUESTED"}


@dataclass(frozen=True)
class Glance:
    """What one request tells of a pull request."""

    state: PullRequestState
    head: str
    base: str
    base_commit: str
    is_draft: bool
    is_approved: bool
    conflicts: bool
    is_undecided: bool
    has_jobs: bool
    has_remarks: bool
    fingerprint: str
    """Of all but what changes whenever the base moves."""


def glance(api: Api) -> Glance:
    found = api.pull_request(_GLANCE)
    return Glance(
        state=PullRequestState(found["state"].lower()),
        head=found["headRefOid"],
        base=found["baseRefName"],
        base_commit=found["baseRefOid"],
        is_draft=found["isDraft"],
        is_approved=found["reviewDecision"] == "APPROVED",
        conflicts=found["mergeable"] == "CONFLICTING",
        is_undecided=found["mergeable"] == "UNKNOWN",
        has_jobs=any(each["commit"]["statusCheckRollup"] for each in found["commits"]["nodes"]),
        has_remarks=any(found[kind]["totalCount"] for kind in ("comments", "reviews", "reviewThreads")),
        fingerprint=json.dumps(found | {"baseRefOid": None, "mergeable": found["mergeable"] == "CONFLICTING"}),
    )


def _job(kind: str, found: Json, name: str, result: str | None, url: str | None) -> Job:
    return Job(
        id=f"{kind}-{found['id']}",
        name=shorten(one_line(name), NAME_LENGTH),
        state=_STATES.get(result, JobState.STOPPED),
        url=url if url and url.startswith(("https://", "http://")) else None,
    )


def _jobs_on(api: Api, revision: str) -> Iterator[tuple[Job, Json]]:
    """Check runs, and the statuses that other services set."""
    commit = f"commits/{quote(revision, safe='')}"
    for each in api.every(f"{commit}/check-runs", "check_runs"):
        yield _job("check", each, each["name"], each["conclusion"], each["html_url"]), each
    for each in api.every(f"{commit}/status", "statuses"):
        yield _job("status", each, each["context"], each["state"], each["target_url"]), each


def jobs_of(api: Api, now: Glance, taken: Collection[str]) -> list[tuple[Job, Json]]:
    """Each with GitHub's account of it. The base is asked at its tip, and as the pull request last met it."""
    found = {job.id: (job, account) for job, account in _jobs_on(api, now.head)} if now.has_jobs else {}
    ours = [job for job, _ in found.values()]
    bases = (f"heads/{now.base}", now.base_commit) if jobs.named(ours, JobState.RED) else ()
    of_base = [job for base in bases for job, _ in _jobs_on(api, base)]
    return [(job, found[job.id][1]) for job in jobs.judge(ours, of_base, taken)]


def log_of(api: Api, account: Json) -> str:
    if (account.get("app") or {}).get("slug") == "github-actions":
        return jobs.failure_in(api.log(account["id"]))
    output = account.get("output") or {}
    said = [account.get("description"), *(output.get(part) for part in ("title", "summary", "text"))]
    return jobs.failure_in("\n".join(filter(None, said))) or "It has no log on GitHub."


def _author(found: Json) -> str:
    """Empty for a deleted account."""
    return str((found["user"] or {}).get("login", ""))


def conversation(api: Api) -> list[Remark]:
    return [
        Remark(id=f"comment-{each['id']}", author=_author(each), text=each.get("body") or "")
        for each in api.every(f"issues/{api.number}/comments")
    ]


def _resolved(api: Api) -> Iterator[str]:
    """The first comment of each resolved thread, by its node's id."""
    page = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        threads = api.pull_request(_THREADS % json.dumps(page["endCursor"]))["reviewThreads"]
        page = threads["pageInfo"]
        yield from (
            first["id"] for each in threads["nodes"] if each["isResolved"] for first in each["comments"]["nodes"]
        )


def _place(comment: Json) -> str:
    """As it was when the comment was written, like the code that comes with it."""
    lines = "-".join(str(line) for name in ("original_start_line", "original_line") if (line := comment.get(name)))
    side = " of the old version" if comment.get("side") == "LEFT" else ""
    return f"{comment['path']}, line {lines}{side}" if lines else str(comment["path"])


def remarks_on(api: Api) -> list[Remark]:
    """The user's own review is listed even before it is submitted, and is left out until then."""
    reviews = list(api.every(f"pulls/{api.number}/reviews"))
    unsent = {each["id"] for each in reviews if each["state"] == "PENDING"}
    comments = [
        each for each in api.every(f"pulls/{api.number}/comments") if each["pull_request_review_id"] not in unsent
    ]
    resolved = set(_resolved(api)) if comments else set()
    settled = {each["id"] for each in comments if each["node_id"] in resolved}
    texts = (
        Remark(f"review-{each['id']}", _author(each), each["body"], is_settled=each["state"] not in _ASKING)
        for each in reviews
    )
    on_lines = (
        Remark(
            id=f"line-{each['id']}",
            author=_author(each),
            text=each["body"],
            thread=(thread := each.get("in_reply_to_id") or each["id"]),
            place=_place(each),
            code=each["diff_hunk"],
            is_settled=thread in settled,
        )
        for each in comments
    )
    return [*texts, *on_lines, *conversation(api)]


@dataclass
class Trust:
    """Whose words count. A person's association with the repository does not say whether they may write to it."""

    api: Api
    named: Collection[str]
    strangers: Strangers = field(default_factory=Strangers)
    """So that a crowd is not looked up at every look."""
    _writers: set[str] = field(default_factory=set)

    def __call__(self, login: str) -> bool:
        if login in self._writers or login.casefold() in {name.casefold().removeprefix("@") for name in self.named}:
            return True
        now, since = datetime.now(UTC), self.strangers.since.get(login)
        if not login or (since and now - since < STRANGER_FOR):
            return False
        if self._may_write(login):
            self._writers.add(login)
        else:
            self.strangers.since[login] = now
        return login in self._writers

    def _may_write(self, login: str) -> bool:
        try:
            return self.api.get(f"collaborators/{quote(login, safe='')}/permission")["permission"] in {"admin", "write"}
        except GitHubError as error:
            if is_missing(error):  # as for a bot
                return False
            raise
