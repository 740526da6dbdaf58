"""Allowing what the sandbox refuses. An answer is stored first, so whatever the run then starts has it."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal

from teamrun.activities.resources import Resources
from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.run.events import Action, Control, Request
from teamrun.service.runs.controls import ControlResult, RunControls
from teamrun.service.runs.queries import RunQueries
from teamrun.store.settings_edits import change_allowances


class RunAllowanceChange(AllowanceChange, Request):
    scope: Literal["project", "run"] = "project"
    """With `project` it is remembered in your settings, and holds for the project's other runs too."""


class Allowing:
    def __init__(self, resources: Resources, queries: RunQueries, controls: RunControls) -> None:
        self._resources = resources
        self._queries = queries
        self._controls = controls

    async def in_project(self, project: Path, change: AllowanceChange, but_run: str | None = None) -> Allowances:
        remembered = await asyncio.to_thread(change_allowances, self._resources.home, project, change)

        async def tell(run: str) -> None:
            with suppress(TeamrunError):  # it is closing, or asks again and then has the answer
                await self._apply(run, change, "")

        open_runs = (run.id for run in self._resources.runs.open() if run.project == str(project))
        await asyncio.gather(*(tell(run) for run in open_runs if run != but_run))
        return remembered

    async def in_run(self, run: str, change: RunAllowanceChange) -> ControlResult:
        detail = self._queries.detail(run)
        if not (change.allow or change.ignore or change.remove or change.unconfined_checks is not None):
            raise BadInputError(f"Name what to allow or ignore. `teamrun show {run}` lists what was refused.")
        if detail.status.closed:
            raise TeamrunError(
                f"The run is already {detail.status}. Use `teamrun allow` in its project, without --run."
            )
        if change.scope == "project" and not self._queries.known_verdict(run, change.id):
            await self.in_project(Path(detail.project), change, but_run=run)
        return await self._apply(run, change, change.id)

    async def _apply(self, run: str, change: AllowanceChange, request: str) -> ControlResult:
        kept = self._resources.kept_settings(run)
        if not self._queries.known_verdict(run, request):
            kept.allowances = kept.allowances.changed(change)
            self._resources.documents.put(run, kept)
        return await self._controls.request(run, Control(id=request, action=Action.ALLOW, allowances=kept.allowances))
