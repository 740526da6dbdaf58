"""Keeps each run's ledger, beside the run and never in its way. The run itself hears only that it is over budget."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.agents.metering import METERS
from teamrun.domain.addresses import general
from teamrun.domain.console import ConsoleState
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.budget import overspent
from teamrun.domain.run.events import Spent
from teamrun.domain.run.state import State
from teamrun.domain.usage import Charge, Entry, add_up
from teamrun.host.messages import Event, Kind
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.store.history.transcripts import Transcript
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

POLL_SECONDS = 1
LAST_POLLS = 3
"""A CLI writes a reply down a moment after its turn has ended."""


def _new_lines(transcript: Transcript, path: str) -> Iterator[bytes]:
    with suppress(OSError), Path(path).open("rb") as file:  # it may not be written yet
        file.seek(transcript.read_to.setdefault(path, 0))
        for line in takewhile(lambda line: line.endswith(b"\n"), file):
            transcript.read_to[path] += len(line)
            yield line


def _read_new_entries(transcript: Transcript) -> list[Entry]:
    meter, entries = METERS[transcript.provider], []
    unfound = [name for name in transcript.subagents if not any(name in path for path in transcript.read_to)]
    found = map(str, meter.beside(Path(transcript.path), unfound))
    for path in dict.fromkeys([transcript.path, *transcript.read_to, *found]):
        for fact in filter(None, map(meter.facts, _new_lines(transcript, path))):
            if isinstance(fact, str):
                transcript.subagents = list(dict.fromkeys([*transcript.subagents, fact]))
            elif isinstance(fact, Charge) or path == transcript.path:  # a subagent may hold copies of old briefs
                entries.append(Entry(agent=transcript.agent, fact=fact))
    return entries


class _Ledger:
    """One run's usage, held while the run is at work."""

    def __init__(self, resources: Resources, run: str) -> None:
        self.transcripts = {each.path: each for each in resources.documents.every(run, Transcript)}
        self.entries = {entry.key: entry for entry in resources.documents.every(run, Entry)}
        self.polls_left = LAST_POLLS
        self.added_up = False
        self.lock = asyncio.Lock()


class UsageTracker:
    def __init__(self, resources: Resources, temporal: TemporalConnection) -> None:
        self._resources = resources
        self._temporal = temporal
        self._ledgers: dict[str, _Ledger] = {}

    def _open(self, run: str) -> _Ledger:
        if run not in self._ledgers:
            self._ledgers[run] = _Ledger(self._resources, run)
        self._ledgers[run].polls_left = LAST_POLLS
        return self._ledgers[run]

    def notice(self, event: Event) -> None:
        """Any event of a console may follow spending, and a hook says where that is written down."""
        if event.label not in METERS or event.kind is Kind.POSTED:
            return
        with suppress(TeamrunError):  # the next hook names it again
            ledger = self._open(event.run)
            path = None if event.payload.get("agent_id") else event.payload.get("transcript_path")
            if isinstance(path, str) and path not in ledger.transcripts:
                transcript = Transcript(agent=event.agent, provider=event.label, path=path)
                self._resources.documents.put(event.run, transcript, path)
                ledger.transcripts[path] = transcript

    def ledger(self, run: str) -> list[Entry]:
        """As of the last poll. It is held for as long as somebody asks for it."""
        return list(self._open(run).entries.values())

    def charge(self, run: str, agent: str, charges: Iterable[Charge]) -> None:
        if entries := [Entry(agent=agent, fact=charge) for charge in charges]:
            self._record(run, self._open(run), entries)

    def _record(self, run: str, ledger: _Ledger, entries: list[Entry]) -> None:
        keyed = {entry.key: entry for entry in entries}
        self._resources.documents.put_all(run, keyed)
        ledger.entries |= keyed
        ledger.added_up = False

    async def run(self) -> None:
        await asyncio.sleep(POLL_SECONDS)
        for detail in self._resources.runs.open():  # agents work on while the service is away
            if any(agent.provider in METERS and agent.console is not ConsoleState.CLOSED for agent in detail.agents):
                self._open(detail.id)
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for run, ledger in list(self._ledgers.items()):
                try:
                    await self._poll(run, ledger)
                except TeamrunError as error:
                    log.warning("The usage of run %s could not be brought up to date: %s", run, error)

    async def catch_up(self, run: str) -> None:
        await self._add_up(run, self._open(run), self._resources.state(run))

    async def _poll(self, run: str, ledger: _Ledger) -> None:
        if not self._resources.runs.exists(run):
            del self._ledgers[run]
            return
        state = self._resources.state(run)
        await self._add_up(run, ledger, state)
        spent = self._resources.spending(run).total
        if overspent(state.budget, spent) and spent != state.spent:
            with suppress(ClosedError):
                await self._temporal.with_run(run, lambda handle: handle.signal(TeamRun.meter, Spent(usage=spent)))
        ledger.polls_left = LAST_POLLS if state.spending else ledger.polls_left - 1
        if ledger.polls_left <= 0:
            del self._ledgers[run]

    async def _add_up(self, run: str, ledger: _Ledger, state: State) -> None:
        documents = self._resources.documents
        async with ledger.lock:
            for path, known in list(ledger.transcripts.items()):
                transcript = known.model_copy(deep=True)
                if entries := await asyncio.to_thread(_read_new_entries, transcript):
                    self._record(run, ledger, entries)
                    documents.put(run, transcript, path)  # after the entries, which may be entered twice
                ledger.transcripts[path] = transcript
        if ledger.added_up:
            return
        agents = state.agents.values()
        step_of = {agent.id: general(state.team, agent.step.id) for agent in agents}
        unmetered = {step_of[agent.id] for agent in agents if agent.turn and agent.profile.provider not in METERS}
        spending = add_up(ledger.entries.values(), step_of, unmetered)
        if spending != self._resources.spending(run):
            documents.put(run, spending)
            self._resources.feed.publish(run)
        ledger.added_up = True
