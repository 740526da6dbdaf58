"""A person's requests to a run. Each returns once it took effect, or raises why not."""

import asyncio
from collections.abc import Callable
from typing import Any

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.model import Model
from teamrun.domain.run.events import Action, AddCycles, Answer, Control, RaiseBudget
from teamrun.domain.run.state import digest, outline, too_late
from teamrun.service import preflight
from teamrun.service.link import ClosedError, Link
from teamrun.service.lookout import Lookout
from teamrun.service.reconcile import Reconciler
from teamrun.service.starting import Caller
from teamrun.store import environments, teams_in_use
from teamrun.store.history.runs import RunDetail
from teamrun.workflows.team_run import TeamRun

VERDICT_SECONDS = 600
"""A commit hook or a rewind may take long."""

SIGNALS: dict[type[Model], Callable[..., Any]] = {
    Answer: TeamRun.answer,
    AddCycles: TeamRun.add_cycles,
    RaiseBudget: TeamRun.budget,
    Control: TeamRun.control,
}


class Steered(RunDetail):
    message: str
    deferred: bool = False
    """The run's machine is away. The request is kept, and takes effect when it returns."""


class Helm:
    def __init__(self, resources: Resources, link: Link, lookout: Lookout, reconciler: Reconciler) -> None:
        self._resources = resources
        self._link = link
        self._lookout = lookout
        self._reconciler = reconciler

    async def request(self, run: str, event: Answer | AddCycles | RaiseBudget | Control) -> Steered:
        event.id = event.id or Caller().id
        if isinstance(event, Control):
            event.step, event.to = (name and self._lookout.step_named(run, name) for name in (event.step, event.to))
        if not self._lookout.known_verdict(run, event.id):
            await self._signal(run, event)
        verdict = await self._lookout.verdict(run, event.id, VERDICT_SECONDS)
        if not verdict:
            raise UnavailableError(f"The request is recorded, and has not taken effect yet. See `teamrun show {run}`.")
        if not verdict.accepted:
            raise TeamrunError(verdict.message)
        return Steered(**dict(self._lookout.detail(run)), message=verdict.message)

    async def _signal(self, run: str, event: Answer | AddCycles | RaiseBudget | Control) -> None:
        try:
            await self._link.with_run(run, lambda handle: handle.signal(SIGNALS[type(event)], event))
        except ClosedError:
            if await self._reconciler.reconcile(run):
                await self._signal(run, event)

    async def rewind(self, run: str, step: str, cycle: int | None, request: str) -> Steered:
        checkpoint = self._resources.runs.checkpoint(run, self._lookout.step_named(run, step), cycle)
        return await self.request(run, Control(id=request, action=Action.REWIND, step=step, checkpoint=checkpoint))

    async def apply_edit(self, run: str, request: str) -> Steered:
        resources = self._resources
        if (status := self._lookout.detail(run).status).closed:
            raise TeamrunError(too_late(run, status))
        env = environments.load(resources.home, run)
        cleared = await asyncio.to_thread(preflight.clear, resources.home, resources.inputs(run), env)
        plan = await asyncio.to_thread(cleared.plan_for, resources.home, run)
        revision = int(digest(plan.model_dump_json())[:12], 16)
        resources.documents.put(run, plan, revision)
        steered = await self.request(
            run, Control(id=request, action=Action.APPLY_EDIT, team=outline(plan.team), revision=revision)
        )
        teams_in_use.remember(resources.home, run, cleared.file)  # a copy may by now hide the template that it ran
        return steered

    async def dismiss(self, run: str, request: str) -> Steered:
        notes = ""
        if not self._lookout.detail(run).status.closed:
            notes = (await self.request(run, Control(id=request, action=Action.CANCEL))).message
        self._resources.runs.dismiss(run)
        self._resources.news.publish(run)
        return Steered(**dict(self._lookout.detail(run)), message=f"Run {run} is off the list. {notes}".strip())
