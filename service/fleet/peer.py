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
from teamrun.service.fleet.namespace import Announcement, Row
from teamrun.service.fleet.ssh_transport import SshTransport
from teamrun.service.fleet.streams import UNREADABLE, HttpResponse, LinkDownError, RequestLine, Stream, Transport, fetch
from teamrun.service.fleet.temporal_transport import TemporalTransport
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
    def __init__(self, machine: str, folder: Path, feed: ChangeFeed) -> None:
        self.id = machine
        self.ssh: SshTransport | None = None
        self.temporal: TemporalTransport | None = None
        self.announcement: Announcement | None = None
        self.rows: dict[str, Row] = {}
        self.connected = False
        self.tried = asyncio.Event()
        self._problem = "it is being called"
        self._feed = feed
        self._following: asyncio.Task[None] | None = None
        self._file = folder / f"{machine.encode().hex()[:200]}.json"
        self._mirror = _Mirror()
        with suppress(FileNotFoundError, ValueError):
            self._mirror = _Mirror.model_validate_json(self._file.read_bytes())

    @property
    def name(self) -> str:
        if self.ssh:
            return self.ssh.host.name or self.ssh.host.host
        return self.announcement.name if self.announcement else self.id

    @property
    def transport(self) -> Transport | None:
        return self.ssh or self.temporal

    @property
    def unreachable(self) -> str | None:
        if not self.transport:
            return NO_KEY.format(name=self.name)
        return None if self.connected else f"The link to {self.name} is down: {self._problem}. It is tried again."

    @property
    def last_heard(self) -> datetime | None:
        return datetime.now(UTC) if self.connected else self._mirror.at if self._mirror.at.year > 1 else None

    def labelled(self, run: RunDetail) -> RunDetail:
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
        return {name: self.labelled(run) for name, run in runs.items()}

    def _mirror_runs(self, runs: list[RunDetail]) -> None:
        for run in runs:
            self._mirror.runs[run.id] = run
            self._feed.publish(run.id)

    async def fetch(self, request_line: RequestLine, body: bytes = b"") -> HttpResponse:
        if not self.transport:
            raise LinkDownError(self.unreachable)
        try:
            answer = await fetch(self.transport, request_line, body)
        except LinkDownError as error:
            self._mark_down(str(error))
            self._follow_again()  # its stream may not have noticed, and only a new one brings it up to date
            raise LinkDownError(self.unreachable) from None
        if not self.connected:  # it is back, sooner than the next try would have found
            self.tried.clear()
            self._follow_again()
            await self.settle()
        return answer

    async def settle(self) -> None:
        """Waits until it is known whether the link is up."""
        if self._following:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.tried.wait(), SETTLE_SECONDS)

    def _follow_again(self) -> None:
        if self._following:
            self.unfollow()
            self.follow()

    def follow(self) -> None:
        if self.transport and not self._following:
            self._following = asyncio.create_task(self._keep_following())

    def unfollow(self) -> None:
        if self._following:
            self._following.cancel()
            self._following = None
            if self.connected:
                self._save_mirror()
                self.connected, self._problem = False, "it is being called"
                self.tried.clear()

    def forget(self) -> None:
        self.unfollow()
        self._file.unlink(missing_ok=True)
        if self.ssh:
            self.ssh.close()

    async def _keep_following(self) -> None:
        failures = 0
        while transport := self.transport:
            try:
                await self._follow(transport)
                problem = "teamrun was restarted there"
            except TeamrunError as error:
                problem = str(error).rstrip(".")
            except ValueError:
                problem = UNREADABLE
            failures = 0 if self.connected else failures + 1
            self._mark_down(problem)
            await asyncio.sleep(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])

    async def _follow(self, transport: Transport) -> None:
        async for frame in Stream(transport, RequestLine(path="/api/live", query="here=true")).frames():
            if frame.kind == "text":
                update = _Update.model_validate_json(frame.text, extra="ignore")
                runs = update.runs
                known = self._mirror.runs.keys() >= {run.id for run in runs}
                # Only the listing says which closed runs were dismissed.
                if update.everything or any(run.status.closed for run in runs):
                    listed = [*await self._read(transport, "/api/runs"), *await self._read(transport, "/api/inbox")]
                    self._mirror.runs, self.connected, known = {run.id: run for run in listed}, True, False
                    self.tried.set()
                    self._feed.publish_all()
                else:
                    self._mirror_runs(runs)
                if not known:
                    self._save_mirror()

    async def _read(self, transport: Transport, path: str) -> list[RunDetail]:
        answer = await fetch(transport, RequestLine(method="GET", path=path, query=f"here=true&limit={RUNS_MIRRORED}"))
        if answer.status != HTTPStatus.OK:
            raise LinkDownError(f"it cannot list its runs ({answer.body[:300].decode(errors='replace')})")
        return _RUNS.validate_json(answer.body, extra="ignore")

    def _mark_down(self, problem: str) -> None:
        if self.connected:
            self._save_mirror()
        changed = self.connected or problem != self._problem
        self.connected, self._problem = False, problem
        self.tried.set()
        if changed:
            self._feed.publish_all()

    def _save_mirror(self) -> None:
        """Saves the mirror, so that the peer's runs are still listed after a restart with the link down."""
        self._mirror.at = datetime.now(UTC)
        with suppress(OSError):
            write_atomically(self._file, self._mirror.model_dump_json())
