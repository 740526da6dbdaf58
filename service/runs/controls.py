"""A person's requests to a run. Each returns once it took effect, or raises why not."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from teamrun.activities import reversal_plans
from teamrun.activities.copies import store_list
from teamrun.activities.item_lists import accepted_list
from teamrun.activities.resources import Resources
from teamrun.activities.rests import note_rests, note_waits
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.model import Model
from teamrun.domain.run import checkpoints
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Action, AddCycles, Answer, Control, RaiseBudget
from teamrun.domain.run.splits import Fate
from teamrun.domain.run.state import digest, outline, too_late
from teamrun.domain.settings import Settings
from teamrun.domain.team import Item
from teamrun.service.runs import preflight
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.store import environments, teams_in_use
from teamrun.store.history.runs import RunDetail
from teamrun.workflows.team_run import TeamRun

VERDICT_SECONDS = 600
"""A commit hook or a rewind may take long."""

_LET_A_VISIT_GO_ON = {Action.RESUME, Action.RECHECK, Action.HANDOFF, Action.ALLOW, Action.TELL}
_CUT_A_VISIT_SHORT = {Action.REWIND, Action.LOOP_BACK, Action.FINISH, Action.CANCEL}
SIGNALS: dict[type[Model], Callable[..., Any]] = {
    Answer: TeamRun.answer,
    AddCycles: TeamRun.add_cycles,
    RaiseBudget: TeamRun.budget,
    Control: TeamRun.control,
}


class ControlResult(RunDetail):
    message: str
    deferred: bool = False
    """The run's machine is away. The request is kept, and takes effect when it returns."""


class RunControls:
    def __init__(
        self, resources: Resources, temporal: TemporalConnection, queries: RunQueries, reconciler: Reconciler
    ) -> None:
        self._resources = resources
        self._temporal = temporal
        self._queries = queries
        self._reconciler = reconciler

    async def request(self, run: str, event: Answer | AddCycles | RaiseBudget | Control) -> ControlResult:
        event.id = event.id or Caller().id
        if isinstance(event, Control):
            event.step, event.to = (name and self._queries.step_named(run, name) for name in (event.step, event.to))
        if not self._queries.known_verdict(run, event.id):
            if isinstance(event, Control) and event.action is Action.TAKE_ITEM:
                await asyncio.to_thread(self._add_way_back, run, event)
            if isinstance(event, Answer) or (isinstance(event, Control) and event.action in _LET_A_VISIT_GO_ON):
                await note_rests(self._resources, self._resources.state(run))
            elif isinstance(event, Control) and event.action in _CUT_A_VISIT_SHORT:
                await note_waits(self._resources, self._resources.state(run))
            await self._signal(run, event)
        verdict = await self._queries.verdict(run, event.id, VERDICT_SECONDS)
        if not verdict:
            raise UnavailableError(f"The request is recorded, and has not taken effect yet. See `teamrun show {run}`.")
        if not verdict.accepted:
            raise TeamrunError(verdict.message)
        return ControlResult(**dict(self._queries.detail(run)), message=verdict.message)

    def _add_way_back(self, run: str, control: Control) -> None:
        """Where a race's winner has to come out again. That is tried on paper first, as any rewind is."""
        state, step = self._resources.state(run), (control.step or "").rpartition("/")[0]
        now, split = Run(state, datetime.now(UTC)), state.splits.get(step)
        if split and split.winner in split.with_fate(Fate.KEPT) and not state.closing:
            checkpoint = control.checkpoint = self._queries.checkpoint(run, step, None)
            scope = checkpoints.scope_to_rewind(now, checkpoint)
            files, undone = checkpoints.files_of(checkpoint, scope), checkpoints.undone_by(now, checkpoint, scope)
            reversal_plans.for_rewind(self._resources, state, files, undone)

    async def add_items(
        self, run: str, step: str, items: list[Item], request: str, *, replace: bool = False
    ) -> ControlResult:
        resources, request = self._resources, request or Caller().id
        control = Control(id=request, action=Action.SET_ITEMS if replace else Action.ADD_ITEMS, step=step)
        state, step = (await self._queries.live(run)).state, self._queries.step_named(run, step)
        if (split := state.splits.get(step)) and not (state.closing or self._queries.known_verdict(run, request)):
            plan, earlier = resources.plan(run, state.revision), () if replace else split.items
            named = await asyncio.to_thread(accepted_list, resources, run, plan.team_step(step), items, earlier)
            control.items = store_list(resources, run, digest(request)[:12], named)
        return await self.request(run, control)

    async def _signal(self, run: str, event: Answer | AddCycles | RaiseBudget | Control) -> None:
        try:
            await self._temporal.with_run(run, lambda handle: handle.signal(SIGNALS[type(event)], event))
        except ClosedError:
            if await self._reconciler.reconcile(run):
                await self._signal(run, event)

    async def apply_edit(self, run: str, request: str) -> ControlResult:
        resources = self._resources
        if (status := self._queries.detail(run).status).closed:
            raise TeamrunError(too_late(run, status))
        env = environments.load(resources.home, run)
        cleared = await asyncio.to_thread(preflight.clear, resources.home, resources.inputs(run), env)
        plan = await asyncio.to_thread(cleared.plan_for, resources.home, run)
        revision = int(digest(plan.model_dump_json())[:12], 16)
        resources.documents.put(run, plan, revision)
        edit = Control(
            id=request, action=Action.APPLY_EDIT, team=outline(plan.team), revision=revision, project_check=plan.check
        )
        edit.inputs = plan.inputs
        earlier = resources.kept_settings(run)
        edit.changed_settings = earlier.differences(cleared.settings)
        self._keep_settings(run, cleared.settings.settings)  # first, since the edit may start a step at once
        try:
            steered = await self.request(run, edit)
        except UnavailableError:  # the edit is recorded
            raise
        except TeamrunError:
            self._keep_settings(run, earlier.settings)
            raise
        teams_in_use.remember(resources.home, run, cleared.file)  # a copy may by now hide the template that it ran
        return steered

    def _keep_settings(self, run: str, settings: Settings) -> None:
        self._resources.documents.put(run, self._resources.kept_settings(run).model_copy(update={"settings": settings}))

    async def dismiss(self, run: str, request: str) -> ControlResult:
        notes = ""
        if not self._queries.detail(run).status.closed:
            notes = (await self.request(run, Control(id=request, action=Action.CANCEL))).message
        self._resources.runs.dismiss(run)
        self._resources.feed.publish(run)
        return ControlResult(**dict(self._queries.detail(run)), message=f"Run {run} is off the list. {notes}".strip())
