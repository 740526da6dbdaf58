"""Draft pull requests, through the user's own `gh`."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git import publishing
from teamrun.activities.git.exposure import without_exposed
from teamrun.activities.git.repository import locate
from teamrun.agents.programs import is_on_path
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.text import printable, shorten

GH_SECONDS = 120
MAX_BODY = 60_000
"""GitHub takes 65,536 characters."""


@dataclass(frozen=True)
class GitHub:
    project: Path
    env: Mapping[str, str]

    def remote(self) -> str:
        """The remote to push to. Raises if a pull request cannot be opened from here."""
        if not is_on_path("gh", without_exposed(self.env)):
            raise BadInputError(
                "A pull request needs GitHub's `gh`, which is not on PATH. Install it and run `gh auth login`."
            )
        return publishing.push_remote(self.project)

    def open_draft(self, branch: str, base: str | None, title: str, body: str) -> str:
        """The URL of the branch's open pull request. With `--head`, gh neither pushes nor forks."""
        if found := json.loads(self._gh("list", "--head", branch, "--state", "open", "--json", "url") or "[]"):
            return str(found[0]["url"])
        options = ["--draft", "--head", branch, *(["--base", base] if base else []), "--title", title]
        return self._gh("create", *options, "--body-file", "-", feed=shorten(body, MAX_BODY)).rpartition("\n")[2]

    def _gh(self, verb: str, *options: str, feed: str = "") -> str:
        try:
            with locate(self.project).user_environment(["gh"], self.env) as env:  # gh calls git
                done = subprocess.run(
                    ["gh", "pr", verb, *options],
                    cwd=self.project,
                    env=env | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"},
                    input=feed,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=GH_SECONDS,
                    check=False,
                )
        except subprocess.TimeoutExpired:
            raise TeamrunError(f"`gh pr {verb}` gave no answer in {GH_SECONDS} s. Try again.") from None
        if done.returncode:
            complaint = shorten(printable(done.stderr).strip(), 2000)
            raise TeamrunError(
                f"The branch is pushed, but `gh pr {verb}` failed:\n{complaint}\nMend that and try again."
            )
        return printable(done.stdout).strip()
