"""Passes the host's events on to their runs, in order, and only then lets the host forget them."""

import asyncio
import logging
from contextlib import suppress

from teamrun.activities.resources import Resources
from teamrun.domain.console import Ending
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run import events
from teamrun.host import client as host
from teamrun.host.messages import Acknowledge, Event
from teamrun.service.agents.event_translation import translate
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.service.usage.tracker import UsageTracker
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

BATCH = 100
RETRY_SECONDS = 0.2


class HostEventForwarder:
    def __init__(
        self, resources: Resources, temporal: TemporalConnection, reconciler: Reconciler, usage: UsageTracker
    ) -> None:
        self._usage = usage
        self._resources = resources
        self._temporal = temporal
        self._reconciler = reconciler
        self._backlogs: dict[str, list[events.FromHost]] = {}

    async def run(self, tasks: asyncio.TaskGroup) -> None:
        """Returns when the host is gone."""
        with suppress(ConnectionError, FileNotFoundError):
            async for raw in host.events():
                self._usage.notice(raw)
                if event := self._translate(raw):
                    if raw.run not in self._backlogs:
                        self._backlogs[raw.run] = []
                        tasks.create_task(self._forward(raw.run, self._backlogs[raw.run]))
                    self._backlogs[raw.run].append(event)

    def _translate(self, raw: Event) -> events.FromHost | None:
        try:
            event = translate(raw, self._resources.home)
        except Exception:  # a hook is the CLI's to word, and one odd payload must not stop every run
            log.exception("An event of run %s could not be read", raw.run)
            return None
        if isinstance(event, events.Ended) and event.ending is Ending.LOST:
            with suppress(TeamrunError):  # broken settings are named when the console is reopened
                event.wait_for_word = not self._resources.settings(raw.run).resume_at_launch
        return event

    async def _forward(self, run: str, backlog: list[events.FromHost]) -> None:
        while backlog:
            batch = backlog[:BATCH]
            batch = batch[: next((n for n, event in enumerate(batch, 1) if isinstance(event, events.Completion)), None)]
            try:
                await self._signal(run, batch)
            except (TeamrunError, OSError):
                await asyncio.sleep(RETRY_SECONDS)
            else:
                del backlog[: len(batch)]
        del self._backlogs[run]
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
