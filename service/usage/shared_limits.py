"""A usage limit belongs to a login, so every run hears of the one that any run meets, and a person hears once."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.notices import limit_notice
from teamrun.domain.run.events import Limited
from teamrun.domain.run.logins import Limit, limit_names
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import State
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

AGAIN_SECONDS = 5


class SharedLimits:
    def __init__(self, resources: Resources, temporal: TemporalConnection, notifier: Notifier) -> None:
        self._resources = resources
        self._temporal = temporal
        self._notifier = notifier
        self._known = resources.limits
        self._waiting: dict[str, State] = {}
        """The runs that waited for a limit when the service started, and have not changed since."""
        self._told: dict[tuple[str, str], datetime] = {}

    async def run(self) -> None:
        resources = self._resources
        with resources.feed.following() as follower:
            for detail in resources.runs.open():
                if any(stall.reason is Reason.USAGE_LIMIT for stall in detail.stalls):
                    self._waiting[detail.id] = resources.runs.state(detail.id)
            while True:
                follower.take()
                try:
                    await self._share()
                except TeamrunError as error:
                    log.warning("A usage limit could not be passed on: %s", error)
                    await asyncio.sleep(AGAIN_SECONDS)
                else:
                    await follower.woken.wait()

    async def _share(self) -> None:
        latest = self._resources.latest
        self._waiting = {run: state for run, state in self._waiting.items() if run not in latest}
        states = [*self._waiting.values(), *(record.state for record in latest.values())]
        open_runs = {state.run for state in states}
        self._told = {(run, login): learnt for (run, login), learnt in self._told.items() if run in open_runs}
        for state in states:
            for login, limit in state.limits.items():
                self._learn(state, login, limit)
        now = datetime.now(UTC)
        for login, limit in list(self._known.items()):
            for state in states:
                players = (*state.team.players(), *(agent.step for agent in state.agents.values()))
                own = state.limits.get(login)
                matters = limit.until > now or (own and own.until > now)
                behind = not own or own.learnt < limit.learnt
                if matters and behind and any(login in limit_names(step) for step in players):
                    await self._tell(state.run, Limited(login=login, limit=limit))

    def _learn(self, state: State, login: str, limit: Limit) -> None:
        known = self._known.get(login)
        if known and known.learnt >= limit.learnt:
            return
        limit = limit.following(known)
        if limit.until > datetime.now(UTC):
            self._notifier.tell(f"limit {login} {limit.since.isoformat()}", limit_notice(state.run, login, limit))
        self._known[login] = limit

    async def _tell(self, run: str, event: Limited) -> None:
        if self._told.get((run, event.login)) != event.limit.learnt:
            with suppress(ClosedError):
                await self._temporal.with_run(run, lambda handle: handle.signal(TeamRun.meter, event))
            self._told[run, event.login] = event.limit.learnt
