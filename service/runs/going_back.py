"""Rewind, restore and undo: what each would discard, and the request itself."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from teamrun.activities import reversal_plans, undo
from teamrun.activities.resources import Resources
from teamrun.activities.rests import note_waits
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Discards
from teamrun.domain.run import checkpoints
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Action, Control
from teamrun.domain.run.flow import read_only, watching
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.state import too_late
from teamrun.domain.spans import TakenBack
from teamrun.service.runs.controls import ControlResult, RunControls
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller


@dataclass(frozen=True)
class WayBack:
    action: Literal["rewind", "restore", "undo", "take"]
    """`take` is the rewind by which another attempt replaces the winner of the race at `step`."""
    step: str | None = None
    cycle: int | None = None
    reason: str = ""


class GoingBack:
    def __init__(self, resources: Resources, queries: RunQueries, controls: RunControls) -> None:
        self._resources = resources
        self._queries = queries
        self._controls = controls

    async def discards(self, run: str, way: WayBack) -> Discards:
        """Changes nothing. It refuses wherever the request itself would."""
        await note_waits(self._resources, self._resources.state(run))
        return await asyncio.to_thread(self._discards, run, way)

    async def rewind(self, run: str, way: WayBack, request: str) -> ControlResult:
        """Or undo a rewind. It is tried on paper first, since a run cannot go on from a rewind that fails."""
        if not self._queries.known_verdict(run, request):
            await self.discards(run, way)
        checkpoint = self._checkpoint(run, way)
        control = Control(id=request, action=Action.REWIND, step=way.step, text=way.reason, checkpoint=checkpoint)
        return await self._controls.request(run, control)

    async def undo(self, run: str, request: str) -> ControlResult:
        if not (last := self._last(run)).is_restore:
            return await self.rewind(run, WayBack("undo"), request)
        if self._queries.detail(run).moving:  # what comes back would count as the work of the step under way
            raise TeamrunError(f"The run is at work. Wait for it with `teamrun wait {run}`, then undo the restore.")
        async with self._resources.publishing.setdefault(run, asyncio.Lock()):
            message = " ".join(await undo.undo_restore(self._resources, run, last, request or Caller().id))
        self._resources.tell([run], "control", "A person undoes the restore", message)
        return ControlResult(**dict(self._queries.detail(run)), message=message)

    def _last(self, run: str) -> TakenBack:
        if not (done := [each for each in self._resources.documents.every(run, TakenBack) if each.is_done]):
            raise TeamrunError(f"Run {run} has had no rewind or restore, so there is nothing to undo.")
        return max(done, key=lambda each: (each.number, each.done[0].after.taken_at if each.done else 0))

    def _checkpoint(self, run: str, way: WayBack) -> Checkpoint:
        if way.action in {"rewind", "take"}:
            return self._queries.checkpoint(run, way.step or "", way.cycle)
        if checkpoint := self._resources.documents.find(run, Checkpoint, self._last(run).visit):
            return checkpoint
        raise TeamrunError("That rewind followed one that had failed, so the run cannot go back to before it.")

    def _discards(self, run: str, way: WayBack) -> Discards:
        resources, state = self._resources, self._resources.state(run)
        now = Run(state, datetime.now(UTC))
        if way.action == "undo" and (last := self._last(run)).is_restore:
            return reversal_plans.for_undoing(last).discards(state.workspace)
        if state.closed and state.closing:
            raise TeamrunError(too_late(run, state.closing.status))
        if way.action == "restore":
            return self._of_restore(now, way.step and self._queries.step_named(run, way.step))
        checkpoint = self._checkpoint(run, way)
        watching.refuse_undoing_a_push(now, checkpoint)
        scope = checkpoints.scope_to_rewind(now, checkpoint)
        undone = checkpoints.undone_by(now, checkpoint, scope)
        plan = reversal_plans.for_rewind(resources, state, checkpoints.files_of(checkpoint, scope), undone)
        discards = plan.discards(state.workspace)
        if way.action == "take":  # the attempts stand
            discards.steps = [label for label in discards.steps if f"({way.step}/" not in label]
        return discards

    def _of_restore(self, run: Run, step: str | None) -> Discards:
        visit = pick(run, read_only.broken(run), step, "restore")
        if not (visit.before and visit.after):
            return Discards()
        plan = reversal_plans.for_restore(self._resources, run.state, visit.before, visit.after)
        return plan.discards(run.state.workspace)
