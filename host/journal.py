"""The host's journal: numbered events until the service has passed them on, and keyed records."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import AsyncGenerator, Callable, Iterable
from enum import StrEnum
from pathlib import Path

from teamrun.domain.errors import UnavailableError
from teamrun.host.messages import Event

log = logging.getLogger(__name__)

_SCHEMA = """
pragma journal_mode = wal;
pragma secure_delete = on;
create table if not exists events (seq integer primary key, run text not null, body text not null);
create table if not exists records (shelf text, key text, run text not null, body text not null,
                                    primary key (shelf, key));
"""
RETRY_SECONDS = 1


class RecordKind(StrEnum):
    """The values are stored, in the column `shelf`."""

    PROCESS = "process"
    CONSOLE = "console"
    AGENT = "place"
    RESULT = "result"
    RELEASED = "released"
    COUNTER = "counter"


Statement = tuple[str, tuple[object, ...]]


class Journal:
    """What a full disk refuses is held in memory, in order, and written when there is room again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure: str | None = None
        """Why the journal cannot be written just now."""
        self._unwritten: list[Statement] = []
        self._retry: asyncio.TimerHandle | None = None
        self._records: dict[RecordKind, dict[str, tuple[str, str]]] = {kind: {} for kind in RecordKind}
        try:
            self._db = sqlite3.connect(path)
            self._db.executescript(_SCHEMA)
            rows = self._db.execute("select seq, body from events order by seq")
            self._events = {seq: Event.model_validate_json(body) for seq, body in rows}
            for kind, key, run, body in self._db.execute("select shelf, key, run, body from records"):
                self._records[RecordKind(kind)][key] = (run, body)
        except (sqlite3.DatabaseError, ValueError) as error:
            raise UnavailableError(self._explain(error)) from None
        self._followers: set[Callable[[Event], None]] = set()
        self._seq = max([int(self.get(RecordKind.COUNTER, "seq") or 0), *self._events])

    def append(self, event: Event) -> None:
        # The counter survives a clock that is set back; the clock survives the loss of this file.
        event.seq = self._seq = max(self._seq + 1, time.time_ns() // 1000)
        self._events[event.seq] = event
        self._write([("insert into events values (?, ?, ?)", (event.seq, event.run, event.model_dump_json()))])
        for follower in self._followers:
            follower(event)

    async def follow(self) -> AsyncGenerator[Event]:
        queue: asyncio.Queue[Event] = asyncio.Queue()
        for event in self._events.values():
            queue.put_nowait(event)
        self._followers.add(queue.put_nowait)
        try:
            while True:
                yield await queue.get()
        finally:
            self._followers.discard(queue.put_nowait)

    def acknowledge(self, run: str, seq: int) -> None:
        self._events = {n: event for n, event in self._events.items() if event.run != run or n > seq}
        self._unwritten.append(("delete from events where run = ? and seq <= ?", (run, seq)))
        self.put(RecordKind.COUNTER, "seq", "", str(self._seq))

    def get(self, kind: RecordKind, key: str) -> str | None:
        return self._records[kind].get(key, ("", None))[1]

    def all(self, kind: RecordKind, run: str | None = None) -> dict[str, str]:
        return {key: body for key, (owner, body) in self._records[kind].items() if run in {None, owner}}

    def runs(self, kind: RecordKind) -> set[str]:
        return {run for run, _ in self._records[kind].values()}

    def put(self, kind: RecordKind, key: str, run: str, body: str) -> None:
        self._records[kind][key] = (run, body)
        self._write([("replace into records values (?, ?, ?, ?)", (kind, key, run, body))])

    def drop(self, kind: RecordKind, keys: Iterable[str]) -> None:
        known = [key for key in keys if self._records[kind].pop(key, None)]
        self._write([("delete from records where shelf = ? and key = ?", (kind, key)) for key in known])

    def _write(self, statements: list[Statement]) -> None:
        self._unwritten += statements
        try:
            with self._db:
                for statement in self._unwritten:
                    self._db.execute(*statement)
        except sqlite3.DatabaseError as error:
            if not self.failure:
                log.warning("The journal cannot be written: %s", error)
            self.failure = self._explain(error)
            if self._retry:
                self._retry.cancel()
            self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self._write, [])
        else:
            self._unwritten.clear()
            self.failure = None

    def _explain(self, error: Exception) -> str:
        remedy = (
            "Check the disk, and free space on it"
            if isinstance(error, sqlite3.OperationalError)
            else "Stop teamrun and move the file away; runs then go on from their history"
        )
        return f"The database {self.path} fails: {str(error).splitlines()[0]}. {remedy}."
