"""The commands' way to the service. It starts what is needed, and outlasts a restart."""

import http.client
import json
import os
import select
import sys
import uuid
from collections.abc import Mapping
from typing import Any, TextIO
from urllib.parse import quote, urlencode, urlsplit

from teamrun.domain import errors
from teamrun.host import control
from teamrun.store.environments import without_exports
from teamrun.store.home import Home
from teamrun.store.keys import Keys

Json = Any
TRIES = 6
ANSWER_SECONDS = 660
_ERRORS = {
    kind.http_status: kind
    for kind in (errors.BadInputError, errors.NotFoundError, errors.NoSandboxError, errors.UnavailableError)
}


class _Answer(dict[str, Json]):
    def __missing__(self, key: str) -> Json:
        raise errors.TeamrunError(f"The service's answer has no `{key}`. After an upgrade, run `teamrun restart`.")


def shell_environment() -> dict[str, str]:
    """What JSON cannot carry is left out, rather than passed on garbled."""
    env = without_exports(os.environ)
    return {
        name: value for name, value in env.items() if not any("\udc80" <= each <= "\udcff" for each in name + value)
    }


def run_path(run: str, *more: str) -> str:
    if not run or "/" in run:
        raise errors.NotFoundError(f'There is no run "{run}". `teamrun runs --all` lists them.')
    return "/".join(["/api/runs", *(quote(part, safe="", errors="replace") for part in (run, *more))])


def is_own_run(run: str) -> bool:
    """Whether this command was started by an agent, a check or the set-up of the run with that id or prefix."""
    prefix = run.lower().removeprefix("teamrun-")
    return bool(prefix) and os.environ.get("TEAMRUN_RUN", "").startswith(prefix)


def start_service(home: Home) -> None:
    from teamrun.service.temporal import embedded
    from teamrun.store.settings import load_settings

    env = without_exports(os.environ)
    load_settings(home, None)
    if embedded.is_wanted(env):
        embedded.binary(home, env, show_progress=sys.stderr.isatty())
    control.start(home, env)


class Client:
    def __init__(self) -> None:
        self.home = Home.from_environment()
        self._url: str | None = None

    @property
    def running(self) -> bool:
        return control.ask(self.home, "status") is not None

    @property
    def url(self) -> str:
        """From the host's own socket, so that the token never goes to whoever took the port since."""
        status = control.ask(self.home, "await-serving")
        if not status and self._url and not control.crashed(self.home):
            raise errors.TeamrunError("teamrun was stopped. Its runs go on at the next command that starts it.")
        if not status:
            start_service(self.home)
            status = control.ask(self.home, "await-serving")
        if not status:
            raise ConnectionResetError
        self._url = status["url"]
        return str(status["url"])

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {Keys(self.home).user_token}"}

    def get(self, path: str, unless: TextIO | None = None, **query: object) -> Json:
        """None if a line can be read from `unless` before the answer comes."""
        given = urlencode({name: value for name, value in query.items() if value is not None}, errors="replace")
        return self._request("GET", f"{path}?{given}", None, unless)

    def post(self, path: str, body: Mapping[str, object] | None = None) -> Json:
        """The id lets a request that a restart cut be sent again."""
        return self._request("POST", path, json.dumps({"id": uuid.uuid4().hex, **(body or {})}))

    def send(self, method: str, path: str, body: Mapping[str, object] | None = None, tries: int = TRIES) -> Json:
        """For requests that can be repeated as they are."""
        return self._request(method, path, None if body is None else json.dumps(body), tries=tries)

    def upload(self, path: str, content: bytes) -> Json:
        return self._request("POST", path, content)

    def _request(
        self, method: str, path: str, body: str | bytes | None, unless: TextIO | None = None, tries: int = TRIES
    ) -> Json:
        for _ in range(tries):
            try:
                return self._try(method, path, body, unless)
            except PermissionError:  # no restart mends that
                raise
            except (OSError, http.client.HTTPException) as error:
                problem = error
        raise errors.UnavailableError(f"The service does not answer ({problem}). Its logs are in {self.home.logs}.")

    def _try(self, method: str, path: str, body: str | bytes | None, unless: TextIO | None) -> Json:
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=ANSWER_SECONDS)
        try:
            connection.request(method, path, body, self.headers | {"Content-Type": "application/json"})
            if unless and unless in select.select([connection.sock, unless], [], [])[0]:
                return None
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        if response.status == http.HTTPStatus.OK:
            is_file = response.headers.get_content_type() == "application/octet-stream"
            return content if is_file else json.loads(content, object_hook=_Answer)
        if response.headers.get_content_type() != "application/json":
            raise errors.TeamrunError(f"The service answered: {response.reason}. Its logs are in {self.home.logs}.")
        raise _ERRORS.get(response.status, errors.TeamrunError)(json.loads(content)["error"])
