"""Reading the issue that a run is to resolve."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from teamrun.activities.github import gh, reading
from teamrun.domain.backlog.sources import Source
from teamrun.domain.errors import BadInputError
from teamrun.domain.github.briefs import Issue

_NAME = re.compile(
    r"#?(?P<number>\d{1,10})|(?P<url>https?://[\w.:-]+/[\w.-]+/[\w.-]+/(issues|pull)/\d{1,10})([/?#].*)?"
)


def read_issue(project: Path, name: str, env: Mapping[str, str], trusted: Collection[str]) -> Issue:
    """`name` is a number in the project's repository, or an address."""
    if not (parts := _NAME.fullmatch(name.strip())):
        raise BadInputError(f"{name!r} names no issue. Give its number, such as 12, or its address on GitHub.")
    gh.require_gh(env, "Reading an issue")
    wanted = ("issue", "view", parts["number"] or parts["url"], "--json", "number,title,body,url,state,author")
    try:
        found = json.loads(gh.in_project(project, env, *wanted))
    except gh.GitHubError as error:
        raise BadInputError(f"Issue {name} could not be read, so no run was started. {error}") from None
    if found["url"].split("/")[-2] != "issues":
        raise BadInputError(f"{found['url']} is a pull request. Give the number of an issue.")
    if found["state"] != "OPEN":
        raise BadInputError(f"The issue {found['url']} is closed. Reopen it, or say the task in your own words.")
    api, author = gh.Api.at(found["url"], env), (found["author"] or {}).get("login", "")
    trust = reading.Trust(api, [*trusted, author] if author else trusted)

    def counts(login: str) -> bool:
        try:
            return trust(login)
        except gh.GitHubError as error:
            if error.is_final:  # GitHub tells permissions only to those who may write there themselves
                return False
            raise

    return Issue(
        source=Source(kind="github", url=found["url"], number=found["number"]),
        title=found["title"],
        body=found["body"],
        comments=[each for each in reading.conversation(api) if each.asks and counts(each.author)],
    )
