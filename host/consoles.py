"""Every agent's terminal on this machine, and the cap on how many are alive at once."""

import asyncio
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.model import Model
from teamrun.host import hooks
from teamrun.host.clock import Countdown
from teamrun.host.console import Console, ConsoleContext
from teamrun.host.journal import Journal, RecordKind
from teamrun.host.messages import AgentAddress, Close, Event, Kind, LaunchAddress, Open, Post, Withdraw, Write
from teamrun.host.processes import Processes
from teamrun.host.screen import Screen, Size
from teamrun.host.writes import ConsoleRecord, Writes
from teamrun.store.home import Home

OPEN_SECONDS = 20
"""How long a write waits for its console to be asked for."""


class AgentRecord(Model):
    """What the next host must know of an agent, beside its console."""

    generation: int = 0
    """The latest launch that was opened or closed. A request to open it again does nothing."""
    early: Write | None = None
    """A write that came before its console. No lost console would make the run send it again."""


class AgentTerminal:
    """What an agent keeps from one launch to the next: its screen and its writes."""

    def __init__(self, recording: Path, record: AgentRecord) -> None:
        self.screen = Screen(recording, self._resize)
        self.writes = Writes()
        self.record = record
        self.console: Console | None = None
        if record.early:
            self.writes.add(record.early)

    def _resize(self, size: Size) -> None:
        if self.console:
            self.console.resize(size)


def _key(agent: AgentAddress) -> str:
    return f"{agent.run}/{agent.agent}"


class Consoles:
    def __init__(self, home: Home, journal: Journal, processes: Processes) -> None:
        self._home = home
        self._journal = journal
        self._context = ConsoleContext(journal, processes, home.private / "hooks", home.sandboxes, self._admit)
        self._terminals: dict[str, dict[str, AgentTerminal]] = {}
        self._queue: dict[Console, bool] = {}
        """The consoles that wait for a slot, in order, each with whether its wait has been reported."""
        self._alive: dict[Console, asyncio.Task[None]] = {}

    @property
    def runs(self) -> set[str]:
        return set(self._terminals) | self._journal.runs(RecordKind.AGENT)

    def report_lost(self) -> None:
        """Account for the consoles that ended with the previous host."""
        records = self._journal.all(RecordKind.CONSOLE)
        for body in records.values():
            record = ConsoleRecord.model_validate_json(body)

            def hooked(payload: dict[str, Any], text: str, record: ConsoleRecord = record) -> None:
                self._journal.append(record.event(Kind.HOOK, payload=payload, key=record.redeem(text)))

            hooks.sweep(Path(record.hooks), hooked)
            self._journal.append(record.event(Kind.ENDED, ending=Ending.LOST))
            self._advance_generation(record.spec)
        self._journal.drop(RecordKind.CONSOLE, records)
        shutil.rmtree(self._context.hooks, ignore_errors=True)  # also the folders whose records were lost

    def terminal(self, agent: AgentAddress) -> AgentTerminal:
        terminals = self._terminals.setdefault(agent.run, {})
        if agent.agent not in terminals:
            record = AgentRecord.model_validate_json(self._journal.get(RecordKind.AGENT, _key(agent)) or "{}")
            terminals[agent.agent] = AgentTerminal(self._home.recording(agent.run, agent.agent), record)
        return terminals[agent.agent]

    def find(self, address: LaunchAddress) -> Console | None:
        console = self.terminal(address).console
        return console if console and console.spec.generation == address.generation else None

    def open(self, request: Open) -> None:
        terminal = self.terminal(request)
        if request.generation > terminal.record.generation:
            self._close(terminal)
            terminal.console = Console(request, self._context, terminal.screen, terminal.writes)
            self._advance_generation(request)
            self._queue[terminal.console] = False
            self._admit()
        else:
            self._report_absent(request)

    def write(self, request: Write) -> None:
        terminal = self.terminal(request)
        terminal.writes.add(request)
        if console := self.find(request):
            console.pump()
            self._admit()
        elif request.generation > terminal.record.generation and terminal.writes.waiting(request.generation):
            terminal.record.early = request
            self._save(request)

            def overdue() -> None:
                if terminal.record.early is request:
                    self._report_absent(request)

            Countdown(OPEN_SECONDS, overdue).restart()

    def withdraw(self, request: Withdraw) -> None:
        terminal = self.terminal(request)
        terminal.writes.confirm(request.key)
        if terminal.record.early and terminal.record.early.key == request.key:
            terminal.record.early = None
            self._save(request)

    def post(self, request: Post) -> None:
        terminal = self.terminal(request)
        if terminal.console:
            terminal.console.before_post()
        self._journal.append(
            Event(run=request.run, agent=request.agent, generation=0, kind=Kind.POSTED, payload=request.payload)
        )

    async def close(self, request: Close) -> None:
        terminal = self.terminal(request)
        if request.generation >= terminal.record.generation:
            self._close(terminal)
            self._advance_generation(request)
            await self._ended(self._launches(request))

    async def release(self, run: str) -> None:
        terminals = self._terminals.pop(run, {})
        for terminal in terminals.values():
            self._close(terminal)
        self._journal.drop(RecordKind.AGENT, self._journal.all(RecordKind.AGENT, run))
        try:
            await self._ended(console for console in self._alive if console.spec.run == run)
        finally:
            for terminal in terminals.values():
                terminal.screen.close()

    def _launches(self, agent: AgentAddress) -> Iterator[Console]:
        return (alive for alive in self._alive if (alive.spec.run, alive.spec.agent) == (agent.run, agent.agent))

    async def _ended(self, consoles: Iterator[Console]) -> None:
        if tasks := [self._alive[console] for console in consoles]:
            await asyncio.wait(tasks)

    def _report_absent(self, launch: LaunchAddress) -> None:
        """After the loss of a database, a run may count on a launch that is no more."""
        if launch.run in self._terminals and (
            not (console := self.find(launch)) or console.state is ConsoleState.CLOSED
        ):
            self._advance_generation(launch)
            address = launch.model_dump(include=set(LaunchAddress.model_fields), by_alias=False)
            self._journal.append(Event(**address, kind=Kind.ENDED, ending=Ending.LOST))

    def _advance_generation(self, launch: LaunchAddress) -> None:
        record = self.terminal(launch).record
        record.generation = max(record.generation, launch.generation)
        if record.early and record.early.generation <= record.generation:
            record.early = None
        self._save(launch)

    def _save(self, agent: AgentAddress) -> None:
        self._journal.put(RecordKind.AGENT, _key(agent), agent.run, self.terminal(agent).record.model_dump_json())

    def _close(self, terminal: AgentTerminal) -> None:
        if terminal.console in self._queue:
            del self._queue[terminal.console]
            terminal.console.finish(None)
        elif terminal.console:
            terminal.console.close(None)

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
