"""Running `gh`: in a project, where it finds the repository by itself, or against GitHub's API."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.parser import HeaderParser
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from teamrun.activities.git.exposure import without_exposed
from teamrun.activities.git.processes import held_lock
from teamrun.activities.git.repository import locate
from teamrun.agents.programs import is_on_path
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.text import printable, shorten

Json = Any
GH_SECONDS = 120
PER_PAGE = 100
LOG_BYTES = 2 << 20
"""Of the end of a job's log."""
UNNAMED_LIMIT = timedelta(minutes=1)
"""What GitHub asks for when it limits a client without saying for how long."""
LOGIN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_CONFIG_DIR")
_PLAINLY = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
}


class GitHubError(TeamrunError):
    def __init__(self, message: str, status: int | None = None, until: datetime | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.until = until
        """When the rate limit that refused it ends."""

    @property
    def is_final(self) -> bool:
        """Neither waiting nor logging in again would change the answer."""
        return not self.until and self.status in {403, 404, 410, 422}


def require_gh(env: Mapping[str, str], purpose: str) -> None:
    if not is_on_path("gh", without_exposed(env)):
        raise BadInputError(f"{purpose} needs GitHub's `gh`, which is not on PATH. Install it and run `gh auth login`.")


def _run(
    arguments: Sequence[str], env: Mapping[str, str], folder: Path, feed: str = "", last: int | None = None
) -> tuple[str, str]:
    """What it printed, or the `last` bytes of that, and its complaint if it failed."""
    lock = held_lock.get()
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                ["gh", *arguments],
                cwd=folder,
                env={**env, **_PLAINLY},
                input=feed.encode(errors="replace"),
                stdout=output,
                stderr=subprocess.PIPE,
                pass_fds=[lock.fileno()] if lock else [],
                timeout=GH_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitHubError(f"`gh {arguments[0]}` gave no answer in {GH_SECONDS} s.") from None
        output.seek(max(0, output.tell() - last) if last else 0)
        complaint = shorten(printable(done.stderr.decode(errors="replace")).strip(), 2000) or "It gave no reason."
        return output.read().decode(errors="replace"), complaint if done.returncode else ""


def in_project(project: Path, env: Mapping[str, str], *arguments: str, feed: str = "") -> str:
    with locate(project).user_environment(["gh"], env) as guarded:  # gh calls git
        output, complaint = _run(arguments, guarded, project, feed)
    if complaint:
        raise GitHubError(f"`gh {' '.join(arguments[:2])}` failed:\n{complaint}")
    return output.strip()


def _end_of_limit(headers: Message, complaint: str) -> datetime | None:
    now = datetime.now(UTC)
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return now + timedelta(seconds=int(seconds))
    if "rate limit" not in complaint.lower():
        return None
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return datetime.fromtimestamp(int(reset), UTC)
    return now + UNNAMED_LIMIT


@dataclass(frozen=True)
class Api:
    """For one issue or pull request. A path is below its repository's."""

    host: str
    owner: str
    name: str
    number: int
    env: Mapping[str, str]

    @classmethod
    def at(cls, url: str, env: Mapping[str, str]) -> "Api":
        parts = urlsplit(url)
        owner, name, _, number = parts.path.strip("/").split("/")
        return cls(parts.netloc, owner, name, int(number), without_exposed(env))

    def _gh(self, *arguments: str, feed: str = "", last: int | None = None) -> tuple[str, str]:
        return _run(["api", "--hostname", self.host, *arguments], self.env, Path("/"), feed, last)

    def _ask(self, endpoint: str, body: Json = None, method: str = "POST") -> tuple[Json, Message]:
        sending = ["--method", method, "--input", "-"] if body else []
        output, complaint = self._gh("--include", *sending, endpoint, feed=json.dumps(body))
        head, _, answer = output.partition("\r\n\r\n")
        first, _, lines = head.partition("\n")
        headers = HeaderParser().parsestr(lines)
        if complaint:
            status = int(first.split()[1]) if first else None
            raise GitHubError(f"`gh api` failed: {complaint}", status, _end_of_limit(headers, complaint))
        return json.loads(answer), headers

    def _endpoint(self, path: str) -> str:
        return f"repos/{self.owner}/{self.name}/{path}"

    def get(self, path: str) -> Json:
        return self._ask(self._endpoint(path))[0]

    def post(self, path: str, **body: str) -> None:
        self._ask(self._endpoint(path), body)

    def patch(self, path: str, **body: str) -> None:
        self._ask(self._endpoint(path), body, "PATCH")

    def every(self, path: str, key: str | None = None) -> Iterator[Json]:
        """The items of all pages. `key` names the list, where a page is an object."""
        for page in count(1):
            found, headers = self._ask(f"{self._endpoint(path)}?{urlencode({'per_page': PER_PAGE, 'page': page})}")
            yield from found[key] if key else found
            if 'rel="next"' not in headers.get("link", ""):
                return

    def pull_request(self, fields: str) -> Json:
        """Those fields of it, through GraphQL."""
        query = (
            "query($owner: String!, $name: String!, $number: Int!) "
            f"{{ repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {fields} }} }} }}"
        )
        variables = {"owner": self.owner, "name": self.name, "number": self.number}
        return self._ask("graphql", {"query": query, "variables": variables})[0]["data"]["repository"]["pullRequest"]

    def log(self, job: int) -> str:
        """The end of the log of a job of GitHub Actions."""
        endpoint = self._endpoint(f"actions/jobs/{job}/logs")
        output, complaint = self._gh("--allow-escape-sequences", endpoint, last=LOG_BYTES)
        if "unknown flag" in complaint:  # an older gh, which prints them unasked
            output, complaint = self._gh(endpoint, last=LOG_BYTES)
        if complaint and (until := _end_of_limit(Message(), complaint)):
            raise GitHubError(f"`gh api` failed: {complaint}", until=until)
        return f"Its log could not be read: {complaint}" if complaint else output


def is_missing(error: GitHubError) -> bool:
    return error.status == HTTPStatus.NOT_FOUND
