"""One other machine: whether it can be reached, and its runs as they were last heard of."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from pydantic import TypeAdapter

from teamrun.activities.change_feed import ChangeFeed
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.service.fleet.namespace import Plate, Row
from teamrun.service.fleet.ssh_transport import SshWire
from teamrun.service.fleet.streams import UNREADABLE, Answer, LinkDownError, Opening, Stream, Wire, fetch
from teamrun.service.fleet.temporal_transport import TemporalWire
from teamrun.store.files import write_atomically
from teamrun.store.history.runs import RunDetail

RETRY_SECONDS = (0.2, 0.5, 1, 2, 2, 2, 5, 5, 5, 10)
SETTLE_SECONDS = 15
RUNS_MIRRORED = 200
NO_KEY = (
    "This machine and {name} share no key, so its consoles and history stay closed. "
    "Run `teamrun machines key` on one of them, and give that to `teamrun machines join` on the other."
)
_RUNS = TypeAdapter(list[RunDetail])


class _Update(Model):
    runs: list[RunDetail]
    everything: bool = False


class _Mirror(Model):
    at: datetime = datetime.min.replace(tzinfo=UTC)
    runs: dict[str, RunDetail] = {}


class Peer:
    def __init__(self, machine: str, folder: Path, news: ChangeFeed) -> None:
        self.id = machine
        self.ssh: SshWire | None = None
        self.temporal: TemporalWire | None = None
        self.plate: Plate | None = None
        self.rows: dict[str, Row] = {}
        self.connected = False
        self.tried = asyncio.Event()
        self._problem = "it is being called"
        self._news = news
        self._following: asyncio.Task[None] | None = None
        self._file = folder / f"{machine.encode().hex()[:200]}.json"
        self._mirror = _Mirror()
        with suppress(FileNotFoundError, ValueError):
            self._mirror = _Mirror.model_validate_json(self._file.read_bytes())

    @property
    def name(self) -> str:
        if self.ssh:
            return self.ssh.host.name or self.ssh.host.host
        return self.plate.name if self.plate else self.id

    @property
    def wire(self) -> Wire | None:
        return self.ssh or self.temporal

    @property
    def unreachable(self) -> str | None:
        if not self.wire:
            return NO_KEY.format(name=self.name)
        return None if self.connected else f"The link to {self.name} is down: {self._problem}. It is tried again."

    @property
    def last_heard(self) -> datetime | None:
        return datetime.now(UTC) if self.connected else self._mirror.at if self._mirror.at.year > 1 else None

    def titled(self, run: RunDetail) -> RunDetail:
        return run.model_copy(update={"machine": self.name, "unreachable": self.unreachable})

    def runs(self) -> dict[str, RunDetail]:
        """The peer's runs. While it is offline, Temporal's listing corrects the mirror."""
        runs = dict(self._mirror.runs)
        for name, row in () if self.connected else self.rows.items():
            if known := runs.get(name):
                standing = (known.status, ",".join(step.id for step in known.steps) or "-")
                if (row.searchable or row.closed_at) and standing != (row.run.status, row.steps):
                    runs[name] = row.run.model_copy(update={"task": known.task, "created_at": known.created_at})
            elif not row.closed_at or row.closed_at > self._mirror.at:  # else it was dismissed
                runs[name] = row.run
        return {name: self.titled(run) for name, run in runs.items()}

    def hear(self, runs: list[RunDetail]) -> None:
        for run in runs:
            self._mirror.runs[run.id] = run
            self._news.publish(run.id)

    async def fetch(self, opening: Opening, body: bytes = b"") -> Answer:
        if not self.wire:
            raise LinkDownError(self.unreachable)
        try:
            answer = await fetch(self.wire, opening, body)
        except LinkDownError as error:
            self._lose(str(error))
            self._follow_anew()  # its stream may not have noticed, and only a new one brings it up to date
            raise LinkDownError(self.unreachable) from None
        if not self.connected:  # it is back, sooner than the next try would have found
            self.tried.clear()
            self._follow_anew()
            await self.settle()
        return answer

    async def settle(self) -> None:
        """Waits until it is known whether the link is up."""
        if self._following:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.tried.wait(), SETTLE_SECONDS)

    def _follow_anew(self) -> None:
        if self._following:
            self.rest()
            self.follow()

    def follow(self) -> None:
        if self.wire and not self._following:
            self._following = asyncio.create_task(self._keep_following())

    def rest(self) -> None:
        if self._following:
            self._following.cancel()
            self._following = None
            if self.connected:
                self._keep()
                self.connected, self._problem = False, "it is being called"
                self.tried.clear()

    def forget(self) -> None:
        self.rest()
        self._file.unlink(missing_ok=True)
        if self.ssh:
            self.ssh.close()

    async def _keep_following(self) -> None:
        failures = 0
        while wire := self.wire:
            try:
                await self._follow(wire)
                problem = "teamrun was restarted there"
            except TeamrunError as error:
                problem = str(error).rstrip(".")
            except ValueError:
                problem = UNREADABLE
            failures = 0 if self.connected else failures + 1
            self._lose(problem)
            await asyncio.sleep(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])

    async def _follow(self, wire: Wire) -> None:
        async for frame in Stream(wire, Opening(path="/api/live", query="here=true")).frames():
            if frame.kind == "text":
                update = _Update.model_validate_json(frame.text, extra="ignore")
                runs = update.runs
                known = self._mirror.runs.keys() >= {run.id for run in runs}
                # Only the listing says which closed runs were dismissed.
                if update.everything or any(run.status.closed for run in runs):
                    listed = [*await self._read(wire, "/api/runs"), *await self._read(wire, "/api/inbox")]
                    self._mirror.runs, self.connected, known = {run.id: run for run in listed}, True, False
                    self.tried.set()
                    self._news.publish_all()
                else:
                    self.hear(runs)
                if not known:
                    self._keep()

    async def _read(self, wire: Wire, path: str) -> list[RunDetail]:
        answer = await fetch(wire, Opening(method="GET", path=path, query=f"here=true&limit={RUNS_MIRRORED}"))
        if answer.status != HTTPStatus.OK:
            raise LinkDownError(f"it cannot list its runs ({answer.body[:300].decode(errors='replace')})")
        return _RUNS.validate_json(answer.body, extra="ignore")

    def _lose(self, problem: str) -> None:
        if self.connected:
            self._keep()
        changed = self.connected or problem != self._problem
        self.connected, self._problem = False, problem
        self.tried.set()
        if changed:
            self._news.publish_all()

    def _keep(self) -> None:
        """Saves the mirror, so that the peer's runs are still listed after a restart with the link down."""
        self._mirror.at = datetime.now(UTC)
        with suppress(OSError):
            write_atomically(self._file, self._mirror.model_dump_json())
