"""GitHub's objects, with every field that its published REST description requires of them."""

HOST = "github.localhost"
"""The one host that gh reaches without TLS."""
REPOSITORY = "owner/project"
WEB = f"http://{HOST}/{REPOSITORY}"
API = f"http://api.{HOST}/repos/{REPOSITORY}"
THEN = "2030-01-01T00:00:00Z"
_TIMES = {"created_at": THEN, "updated_at": THEN}
_OF_A_USER = "avatar events followers following gists html organizations received_events repos starred subscriptions"
_OF_A_REPOSITORY = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git_commits git_refs git_tags hooks html issue_comment issue_events issues keys labels "
    "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams "
    "trees"
)


def _identified(number, *links):
    return {"id": number, "node_id": f"N{number}", "url": API, **{f"{name}_url": WEB for name in links}}


def user(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return _identified(1, *_OF_A_USER.split()) | {"login": login, "type": kind, "gravatar_id": "", "site_admin": False}


def _written(number, author, text):
    """Everyone is a member of the organization, which says nothing of what they may do."""
    return _identified(number, "html") | {"user": user(author), "body": text, "author_association": "MEMBER"}


def comment(number, author, text):
    return _written(number, author, text) | _TIMES | {"issue_url": API}


def review(number, author, text, state, commit):
    links = {name: {"href": WEB} for name in ("html", "pull_request")}
    fields = {"state": state, "commit_id": commit, "pull_request_url": API, "_links": links}
    return _written(number, author, text) | fields


def line_comment(number, author, text, commit, **place):
    """`place` has pull_request_review_id and path, and may have original_line and in_reply_to_id."""
    links = {name: {"href": WEB} for name in ("self", "html", "pull_request")}
    commits = {"commit_id": commit, "original_commit_id": commit}
    fields = {"diff_hunk": "@@ -0,0 +1 @@\n+the line in question", "side": "RIGHT", "pull_request_url": API}
    return _written(number, author, text) | _TIMES | commits | fields | {"_links": links} | place


def check_run(number, commit, name, conclusion):
    app = _identified(2, "external", "html") | _TIMES | {"slug": "github-actions", "name": "GitHub Actions"}
    output = {"title": None, "summary": None, "text": None, "annotations_count": 0, "annotations_url": API}
    return _identified(number, "html", "details") | {
        "head_sha": commit,
        "name": name,
        "status": "completed" if conclusion else "in_progress",
        "conclusion": conclusion,
        "started_at": THEN,
        "completed_at": THEN if conclusion else None,
        "external_id": "",
        "check_suite": {"id": 3},
        "output": output,
        "app": app | {"owner": user("github"), "description": None, "permissions": {}, "events": []},
        "pull_requests": [],
    }


def status(number, context, state, description):
    fields = {"context": context, "state": state, "description": description, "target_url": None, "avatar_url": None}
    return _identified(number) | _TIMES | fields


def combined_status(commit, state, total):
    """Without its page of statuses."""
    names = {"name": "project", "full_name": REPOSITORY, "owner": user("owner"), "description": None}
    repository = _identified(4, *_OF_A_REPOSITORY.split()) | names | {"private": False, "fork": False}
    return {
        "state": state,
        "sha": commit,
        "total_count": total,
        "repository": repository,
        "commit_url": API,
        "url": API,
    }


def permission(login, role):
    legacy = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": legacy, "role_name": role, "user": user(login) | {"role_name": role}}
