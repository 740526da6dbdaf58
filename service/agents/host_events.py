"""Passes the host's events on to their runs, in order, and only then lets the host forget them."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from teamrun.activities.resources import Resources
from teamrun.activities.right_of_way import receipt_to_request
from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run import events
from teamrun.domain.run.agents.agent import Agent
from teamrun.host import client as host
from teamrun.host.messages import Acknowledge, Event, Kind
from teamrun.service.agents.event_translation import translate
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.service.usage.tracker import UsageTracker
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

BATCH = 100
GATHER_SECONDS = 0.25
"""An event that nothing waits for rides along with the next that something does, or goes after this long."""
RETRY_SECONDS = 0.2


@dataclass
class _Backlog:
    waiting: list[events.FromHost] = field(default_factory=list)
    urgent: asyncio.Event = field(default_factory=asyncio.Event)


class HostEventForwarder:
    def __init__(
        self, resources: Resources, temporal: TemporalConnection, reconciler: Reconciler, usage: UsageTracker
    ) -> None:
        self._usage = usage
        self._resources = resources
        self._temporal = temporal
        self._reconciler = reconciler
        self._backlogs: dict[str, _Backlog] = {}

    async def run(self, tasks: asyncio.TaskGroup) -> None:
        """Returns when the host is gone."""
        with suppress(ConnectionError, FileNotFoundError):
            async for raw in host.events():
                if raw.key or raw.kind is Kind.POSTED:
                    self._resources.receipts.publish(f"{raw.run}/{raw.key}" if raw.key else raw.run)
                self._usage.notice(raw)
                if event := self._translate(raw):
                    if raw.run not in self._backlogs:
                        self._backlogs[raw.run] = _Backlog()
                        tasks.create_task(self._pass_on(raw.run, self._backlogs[raw.run]))
                    self._add(raw.run, event)

    def _add(self, run: str, event: events.FromHost) -> None:
        backlog, agent = self._backlogs[run], self._agent(run, event)
        backlog.waiting.append(event)
        if self._is_awaited(run, event):
            backlog.urgent.set()
        elif isinstance(event, events.Hooked) and agent and agent.blank:  # a first receipt opens the next consoles
            asyncio.get_running_loop().call_later(receipt_to_request(first=True), backlog.urgent.set)

    def _agent(self, run: str, event: events.FromHost) -> Agent | None:
        latest = self._resources.latest.get(run)
        return latest.state.agents.get(event.agent or "") if latest else None

    def _is_awaited(self, run: str, event: events.FromHost) -> bool:
        """Each signal costs a workflow task, whose CPU the next agent is competing for."""
        if not (agent := self._agent(run, event)):
            return True
        if isinstance(event, events.Hooked):
            return len(agent.queue) > 1
        if isinstance(event, events.StateChanged) and event.state is ConsoleState.IDLE:
            has_step = any(visit.agent == agent.id for visit in self._resources.state(run).visits.values())
            return has_step and agent.ready and not agent.sent
        return True

    def _translate(self, raw: Event) -> events.FromHost | None:
        try:
            event = translate(raw)
        except Exception:  # a hook is the CLI's to word, and one odd payload must not stop every run
            log.exception("An event of run %s could not be read", raw.run)
            return None
        if isinstance(event, events.Ended) and event.ending is Ending.LOST:
            with suppress(TeamrunError):  # broken settings are named when the console is reopened
                event.wait_for_word = not self._resources.settings(raw.run).resume_at_launch
        return event

    async def _pass_on(self, run: str, backlog: _Backlog) -> None:
        while backlog.waiting:
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHER_SECONDS):
                    await backlog.urgent.wait()
            batch = backlog.waiting[:BATCH]
            batch = batch[: next((n for n, event in enumerate(batch, 1) if isinstance(event, events.Completion)), None)]
            try:
                await self._signal(run, batch)
            except (TeamrunError, OSError):
                await asyncio.sleep(RETRY_SECONDS)
                continue
            del backlog.waiting[: len(batch)]
            if not any(self._is_awaited(run, event) for event in backlog.waiting):
                backlog.urgent.clear()
        del self._backlogs[run]
        await asyncio.sleep(GATHER_SECONDS)  # past the hand-off, since only a restart would notice
        with suppress(TeamrunError, OSError):  # a run takes no event twice
            await host.call(Acknowledge(run=run, seq=batch[-1].seq))

    async def _signal(self, run: str, batch: list[events.FromHost]) -> None:
        *earlier, last = batch
        signal, args = (
            (TeamRun.complete_step, [last, earlier])
            if isinstance(last, events.Completion)
            else (TeamRun.console, [batch])
        )
        try:
            await self._temporal.with_run(run, lambda handle: handle.signal(signal, args=args))
        except ClosedError:
            if await self._reconciler.reconcile(run):
                raise UnavailableError("The workflow has been started again.") from None
