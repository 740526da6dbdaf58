"""Every agent's place on this machine, and the cap on how many are alive at once."""

import asyncio
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.model import Model
from teamrun.host import hooks
from teamrun.host.clock import Countdown
from teamrun.host.console import Console, Surroundings
from teamrun.host.journal import Journal, Shelf
from teamrun.host.messages import Address, Close, Event, Kind, Open, Post, Seat, Withdraw, Write
from teamrun.host.processes import Processes
from teamrun.host.screen import Screen, Size
from teamrun.host.writes import ConsoleRecord, Writes
from teamrun.store.home import Home

OPEN_SECONDS = 20
"""How long a write waits for its console to be asked for."""


class PlaceRecord(Model):
    """What the next host must know of a place, beside its console."""

    generation: int = 0
    """The latest launch that was opened or closed. A request to open it again does nothing."""
    early: Write | None = None
    """A write that came before its console. No lost console would make the run send it again."""


class Place:
    def __init__(self, recording: Path, record: PlaceRecord) -> None:
        self.screen = Screen(recording, self._resize)
        self.writes = Writes()
        self.record = record
        self.console: Console | None = None
        if record.early:
            self.writes.add(record.early)

    def _resize(self, size: Size) -> None:
        if self.console:
            self.console.resize(size)


def _key(seat: Seat) -> str:
    return f"{seat.run}/{seat.agent}"


class Consoles:
    def __init__(self, home: Home, journal: Journal, processes: Processes) -> None:
        self._home = home
        self._journal = journal
        self._around = Surroundings(journal, processes, home.private / "hooks", self._admit)
        self._places: dict[str, dict[str, Place]] = {}
        self._queue: dict[Console, bool] = {}
        """In order of arrival, each with whether its wait has been reported."""
        self._alive: dict[Console, asyncio.Task[None]] = {}

    @property
    def runs(self) -> set[str]:
        return set(self._places) | self._journal.runs(Shelf.PLACE)

    def report_lost(self) -> None:
        """Account for the consoles that ended with the previous host."""
        records = self._journal.all(Shelf.CONSOLE)
        for body in records.values():
            record = ConsoleRecord.model_validate_json(body)

            def hooked(payload: dict[str, Any], text: str, record: ConsoleRecord = record) -> None:
                self._journal.append(record.event(Kind.HOOK, payload=payload, key=record.redeem(text)))

            hooks.sweep(Path(record.hooks), hooked)
            self._journal.append(record.event(Kind.ENDED, ending=Ending.LOST))
            self._reach(record.spec)
        self._journal.drop(Shelf.CONSOLE, records)
        shutil.rmtree(self._around.hooks, ignore_errors=True)  # also the folders whose records were lost

    def place(self, seat: Seat) -> Place:
        places = self._places.setdefault(seat.run, {})
        if seat.agent not in places:
            record = PlaceRecord.model_validate_json(self._journal.get(Shelf.PLACE, _key(seat)) or "{}")
            places[seat.agent] = Place(self._home.recording(seat.run, seat.agent), record)
        return places[seat.agent]

    def find(self, address: Address) -> Console | None:
        console = self.place(address).console
        return console if console and console.spec.generation == address.generation else None

    def open(self, request: Open) -> None:
        place = self.place(request)
        if request.generation > place.record.generation:
            self._close(place)
            place.console = Console(request, self._around, place.screen, place.writes)
            self._reach(request)
            self._queue[place.console] = False
            self._admit()
        else:
            self._report_absent(request)

    def write(self, request: Write) -> None:
        place = self.place(request)
        place.writes.add(request)
        if console := self.find(request):
            console.pump()
            self._admit()
        elif request.generation > place.record.generation and place.writes.waiting(request.generation):
            place.record.early = request
            self._save(request)

            def overdue() -> None:
                if place.record.early is request:
                    self._report_absent(request)

            Countdown(OPEN_SECONDS, overdue).restart()

    def withdraw(self, request: Withdraw) -> None:
        place = self.place(request)
        place.writes.confirm(request.key)
        if place.record.early and place.record.early.key == request.key:
            place.record.early = None
            self._save(request)

    def post(self, request: Post) -> None:
        place = self.place(request)
        if place.console:
            place.console.before_post()
        self._journal.append(
            Event(run=request.run, agent=request.agent, generation=0, kind=Kind.POSTED, payload=request.payload)
        )

    async def close(self, request: Close) -> None:
        place = self.place(request)
        if request.generation >= place.record.generation:
            self._close(place)
            self._reach(request)
            await self._ended(self._launches(request))

    async def release(self, run: str) -> None:
        places = self._places.pop(run, {})
        for place in places.values():
            self._close(place)
        self._journal.drop(Shelf.PLACE, self._journal.all(Shelf.PLACE, run))
        try:
            await self._ended(console for console in self._alive if console.spec.run == run)
        finally:
            for place in places.values():
                place.screen.close()

    def _launches(self, seat: Seat) -> Iterator[Console]:
        return (alive for alive in self._alive if (alive.spec.run, alive.spec.agent) == (seat.run, seat.agent))

    async def _ended(self, consoles: Iterator[Console]) -> None:
        if lives := [self._alive[console] for console in consoles]:
            await asyncio.wait(lives)

    def _report_absent(self, launch: Address) -> None:
        """After the loss of a database, a run may count on a launch that is no more."""
        if launch.run in self._places and (not (console := self.find(launch)) or console.state is ConsoleState.CLOSED):
            self._reach(launch)
            address = launch.model_dump(include=set(Address.model_fields), by_alias=False)
            self._journal.append(Event(**address, kind=Kind.ENDED, ending=Ending.LOST))

    def _reach(self, launch: Address) -> None:
        record = self.place(launch).record
        record.generation = max(record.generation, launch.generation)
        if record.early and record.early.generation <= record.generation:
            record.early = None
        self._save(launch)

    def _save(self, seat: Seat) -> None:
        self._journal.put(Shelf.PLACE, _key(seat), seat.run, self.place(seat).record.model_dump_json())

    def _close(self, place: Place) -> None:
        if place.console in self._queue:
            del self._queue[place.console]
            place.console.finish(None)
        elif place.console:
            place.console.close(None)

    def _admit(self) -> None:
        """Start what has a slot. For each wanted console that has none, close the longest idle."""
        leaving = sum(console.closing for console in self._alive)
        for console in sorted(self._queue, key=lambda queued: not queued.wanted):
            # An earlier launch must be gone first: two processes never share a conversation.
            if len(self._alive) < console.spec.limit and not any(self._launches(console.spec)):
                self._start(console)
            elif not console.wanted:
                continue
            elif leaving:
                leaving -= 1
            elif idle := [alive for alive in self._alive if alive.evictable]:
                min(idle, key=lambda alive: alive.idle_since).close(Ending.EVICTED)
            elif not self._queue[console]:
                self._queue[console] = True
                console.emit(Kind.STATE, state=ConsoleState.QUEUED)

    def _start(self, console: Console) -> None:
        if self._queue.pop(console):
            console.emit(Kind.STATE, state=ConsoleState.STARTING)
        self._alive[console] = asyncio.create_task(self._live(console))

    async def _live(self, console: Console) -> None:
        try:
            await console.live()
        finally:
            del self._alive[console]
            self._admit()
