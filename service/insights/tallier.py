"""Tallies each run once it has ended, beside the runs and never in their way."""

import asyncio
import logging
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities.change_feed import Follower
from teamrun.activities.resources import Resources
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.domain.insights.tallies import RunTally, tally
from teamrun.domain.usage import Entry
from teamrun.store.history.tallies import Tallies

log = logging.getLogger(__name__)

PAUSE_SECONDS = 30


class Tallier:
    def __init__(self, resources: Resources, tallies: Tallies) -> None:
        self._resources = resources
        self._tallies = tallies
        self._changes = Follower()
        self._stale: set[str] | None = None
        """None until the history has been searched for what the last service left undone."""
        self._turn = asyncio.Lock()

    async def run(self) -> None:
        with self._resources.feed.following() as self._changes:
            while True:
                await asyncio.sleep(PAUSE_SECONDS)
                try:
                    await self.catch_up()
                except TeamrunError as error:
                    log.warning("The statistics could not be brought up to date: %s", error)

    async def catch_up(self) -> datetime:
        """Returns a moment that parts the tallies so far from all later ones."""
        async with self._turn:
            if self._stale is None:
                self._stale = await asyncio.to_thread(self._tallies.in_doubt)
            self._stale |= self._changes.take() - {""}
            await asyncio.to_thread(self._tally_each, self._stale)
            return datetime.now(UTC)

    def _tally_each(self, stale: set[str]) -> None:
        """What fails stays in `stale`."""
        for run in list(stale):
            self._tallies.put(run, self._tally(run))
            stale.discard(run)

    def _tally(self, run: str) -> RunTally | None:
        resources = self._resources
        try:
            seen = resources.with_records(resources.runs.detail(run))
            if not (seen.status.closed or seen.outcome) or self._is_a_trial(Path(seen.project)):
                return None
            state = resources.runs.state(run)
        except NotFoundError:  # it has been pruned
            return None
        at = self._tallies.closed_at(run) or state.stopwatch.read_at or datetime.now(UTC)
        return tally(seen, state, resources.runs.visits(run), resources.documents.every(run, Entry), at)

    def _is_a_trial(self, project: Path) -> bool:
        """A rehearsal, which works on a copy."""
        return project.is_relative_to(self._resources.home.scratch.resolve())
