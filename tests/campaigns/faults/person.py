"""What all of the campaign's people do: start a run through the API, follow it, and keep the evidence."""

import json
import time
import uuid
from contextlib import suppress

import httpx2

from tests.support.product import Run, new_project

STUCK_SECONDS = 100


class StuckError(Exception):
    pass


class RefusedError(StuckError):
    pass


class ServerError(StuckError):
    pass


class Person:
    STUCK = "needed help"
    """The violation for a run that stands still."""

    def __init__(self, campaign, number):
        self._campaign, self._product = campaign, campaign.product
        self._task, self._project = f"campaign run {number}", campaign.project(number)
        self._checks = campaign.check_logs / f"{number}.checks"
        self.view = None
        self._run = None

    def play(self):
        """The violations."""
        try:
            violations = self._play()
        except StuckError as error:
            violations = [("server error" if isinstance(error, ServerError) else self.STUCK, str(error))]
        if violations and self._run:
            with suppress(StuckError):  # the violation is what counts
                timeline = self._timeline()
                lines = (f"{each['at'][11:23]} {each['text']} {each['detail']}\n" for each in timeline)
                self._project.with_suffix(".story").write_text("".join(lines) + json.dumps([self.view, self._heard()]))
                self._ask("POST", "/dismiss")
        return [(kind, f"{self._project}: {evidence}") for kind, evidence in violations]

    def _heard(self):
        return self._run.heard()

    def _timeline(self):
        entries = []
        while page := self._ask("GET", "/timeline", after=entries[-1]["id"] if entries else 0):
            entries += page
        return entries

    def _start(self, definition, **options):
        team_file = new_project(self._project).with_suffix(".json")
        team_file.write_text(json.dumps(definition))
        launch = {"team": str(team_file), "folder": str(self._project), "task": self._task, "env": self._product.env}
        self._run = Run(self._product, self._ask("POST", "", **launch, **options)["id"])

    def _views(self, seconds):
        """The run's view, at each change and at least every `seconds`."""
        version, moved = "", time.monotonic()
        while True:
            changes = self._ask("GET", "/changes", after=2**53, version=version, wait=seconds)
            if not self.view or any(changes["run"][part] != self.view[part] for part in ("path", "items")):
                moved = time.monotonic()
            self.view, version = changes["run"], changes["version"]
            yield self.view
            if time.monotonic() - max(moved, self._campaign.last_fault) > STUCK_SECONDS:
                raise StuckError(f"it stands at {self.view['path']}, stalled as {self.view['stalled']}")

    def _ask(self, method, path, **fields):
        """As the command line does, a request that was cut is sent again under its id."""
        path = f"/api/runs{f'/{self._run.id}' if self._run else ''}{path}"
        given = {"params": fields} if method == "GET" else {"json": {"id": uuid.uuid4().hex, **fields}}
        began = time.monotonic()
        while time.monotonic() - max(began, self._campaign.last_fault) < STUCK_SECONDS:
            try:
                response = self._campaign.http.request(method, path, **given)
            except httpx2.TransportError as error:
                problem = repr(error)
            else:
                if response.is_success:
                    return response.json()
                problem = response.text
                if response.status_code != httpx2.codes.SERVICE_UNAVAILABLE:
                    raise (ServerError if response.is_server_error else RefusedError)(f"{method} {path}: {problem}")
            time.sleep(0.2)
        raise StuckError(f"{method} {path}: {problem}")
