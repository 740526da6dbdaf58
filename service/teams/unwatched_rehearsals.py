"""Ends the rehearsals that nobody follows any more, as when a tab or a terminal was closed."""

import asyncio
import uuid
from contextlib import suppress

from teamrun.domain.errors import TeamrunError
from teamrun.service.runs.controls import RunControls
from teamrun.service.runs.queries import RunQueries
from teamrun.store.home import Home

REHEARSAL_FOLDER = ".rehearsal"
"""The folder that marks a run's scratch folder as a rehearsal's."""
SWEEP_SECONDS = 60


class UnwatchedRehearsals:
    def __init__(self, home: Home, queries: RunQueries, controls: RunControls) -> None:
        self._home = home
        self._queries = queries
        self._controls = controls
        self._resting: set[tuple[str, int]] = set()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with suppress(TeamrunError, OSError):  # the next sweep tries again
                await self.sweep()

    async def sweep(self) -> None:
        """Dismisses each rehearsal that rests where it did at the last sweep. A follower would have moved it on."""
        runs = await asyncio.to_thread(
            lambda: [folder.parent.name for folder in self._home.scratch.glob(f"*/{REHEARSAL_FOLDER}")]
        )
        resting = {(run.id, len(run.path)) for run in self._queries.details(runs).values() if not run.moving}
        unwatched, self._resting = resting & self._resting, resting
        for run, _ in unwatched:
            await self._controls.dismiss(run, uuid.uuid4().hex)
