"""Opening a draft pull request, and keeping what it says true."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git import publishing
from teamrun.activities.github import gh
from teamrun.domain.errors import TeamrunError
from teamrun.domain.github import writing


@dataclass(frozen=True)
class Draft:
    branch: str
    base: str | None
    title: str
    body: str


def remote_for(project: Path, env: Mapping[str, str]) -> str:
    """The remote to push to. Raises if a pull request cannot be opened from here."""
    gh.require_gh(env, "A pull request")
    return publishing.push_remote(project)


def open_draft(project: Path, env: Mapping[str, str], draft: Draft) -> str:
    """The URL of the branch's open pull request. With `--head`, gh neither pushes nor forks."""
    head, fields = ("--head", draft.branch), ("--json", "url,isCrossRepository")
    try:
        listed = json.loads(gh.in_project(project, env, "pr", "list", *head, "--state", "open", *fields) or "[]")
        if ours := [each["url"] for each in listed if not each["isCrossRepository"]]:  # anyone's fork may have the name
            return str(ours[0])
        options = ["--draft", *head, *(["--base", draft.base] if draft.base else []), "--title", draft.title]
        printed = gh.in_project(project, env, "pr", "create", *options, "--body-file", "-", feed=draft.body)
    except gh.GitHubError as error:
        raise TeamrunError(f"The branch is pushed, but {error}\nMend that and try again.") from None
    return printed.rpartition("\n")[2]


def bring_up_to_date(api: gh.Api, draft: Draft) -> list[str]:
    """What it says of the checks is then of the latest push. Returns a note if GitHub will never take that."""
    try:
        there = api.pull_request("title body")
        now = {
            "title": writing.retitled(there["title"], draft.title),
            "body": writing.revised(there["body"], draft.body),
        }
        if changed := {part: text for part, text in now.items() if text != there[part]}:
            api.patch(f"pulls/{api.number}", **changed)
    except gh.GitHubError as error:
        if not error.is_final:
            raise
        return [f"Its title and description still tell of an earlier push. {error}"]
    return []
