"""Starting runs: new ones, repeats and forks."""

import asyncio
import uuid
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.launch import Inputs, Launch, Plan, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.report import Report
from teamrun.domain.run.context import Effects, Run
from teamrun.domain.run.entering import START_REQUEST
from teamrun.domain.run.state import State, digest, outline
from teamrun.domain.run.view import view
from teamrun.domain.text import printable, shorten
from teamrun.service import preflight
from teamrun.service.link import Link
from teamrun.service.login_shell import login_environment
from teamrun.service.lookout import Lookout
from teamrun.store import environments, teams_in_use
from teamrun.store.history.runs import Card, Record, RunDetail
from teamrun.store.project import find_project

RUN_ID_LENGTH = 10
CLAIM_SECONDS = 60
TASK_SHOWN = 200


class Caller(Model):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex, min_length=1, max_length=200)
    """Sending a request again under its id does nothing twice."""
    env: dict[str, str] | None = None
    """The caller's environment, for the agents. Left out: that of the user's login shell."""

    async def environment(self, folder: Path) -> dict[str, str]:
        return environments.without_exports(await login_environment(folder) if self.env is None else self.env)


class Starter:
    def __init__(self, resources: Resources, link: Link, lookout: Lookout) -> None:
        self._resources = resources
        self._link = link
        self._lookout = lookout

    async def start(self, launch: Launch, caller: Caller) -> RunDetail:
        return await self._start(Inputs(**dict(launch)), caller)

    async def again(self, run: str, caller: Caller) -> RunDetail:
        origin = TriggeredBy(kind="run-again", run=run)
        return await self._start(
            self._resources.inputs(run).model_copy(update={"triggered_by": origin, "fork_of": None}), caller
        )

    async def fork(self, run: str, step: str, cycle: int | None, caller: Caller) -> RunDetail:
        step = self._lookout.step_named(run, step)
        checkpoint, source = self._resources.runs.checkpoint(run, step, cycle), self._lookout.recorded_state(run)
        changes = {"triggered_by": TriggeredBy(kind="fork", run=run), "workspace": "worktree"}
        inputs = self._resources.inputs(run).model_copy(update={**changes, "fork_of": checkpoint.visit.checkpoint})
        for part in checkpoint.visit.incoming.sources:
            if report := self._resources.documents.find(run, Report, part.report):
                self._resources.documents.put(_run_id(caller), report, part.report)
            part.visit = -part.visit  # the new run numbers its own visits afresh
        return await self._start(inputs, caller, start_from=checkpoint, baseline=source.baseline)

    async def _start(self, inputs: Inputs, caller: Caller, **beginning: object) -> RunDetail:
        resources, run = self._resources, _run_id(caller)
        env = await caller.environment(await asyncio.to_thread(find_project, Path(inputs.folder)))
        cleared = await asyncio.to_thread(preflight.clear, resources.home, inputs, env)
        await self._link.call(lambda client: client.service_client.check_health())
        if not resources.runs.exists(run):
            team = outline(cleared.plan.team)
            state = State(
                run=run,
                project=str(cleared.project),
                machine=self._link.machine,
                team=team,
                handoff=inputs.handoff,
                compacting=cleared.compacting,
                epoch=1,
            ).model_copy(update=beginning)
            if state.start_from and state.start_from.visit.step.id not in {node.id for node in team.nodes}:
                raise TeamrunError(
                    f"The team no longer has the step {state.start_from.visit.step.id}. Fork from another."
                )
            self._keep(state, inputs.model_copy(update={"folder": state.project, "team": cleared.team}), cleared, env)
        if resources.runs.execution(run) == (0, None):
            await self._link.start(resources.runs.state(run))
        await self._lookout.verdict(run, START_REQUEST, CLAIM_SECONDS)
        return self._lookout.detail(run)

    def _keep(self, state: State, inputs: Inputs, cleared: preflight.Cleared, env: dict[str, str]) -> None:
        """The row comes last: once it exists, the run starts even if this service dies now."""
        resources, now = self._resources, datetime.now(UTC)
        plan: Plan = cleared.plan
        environments.keep(resources.home, state.run, env)
        teams_in_use.remember(resources.home, state.run, cleared.file)
        resources.documents.put(state.run, inputs)
        resources.documents.put(state.run, plan, state.revision)
        task = shorten(" ".join(printable(inputs.task[: TASK_SHOWN * 5]).split()), TASK_SHOWN)
        card = Card(task=task, created_at=now, triggered_by=inputs.triggered_by, warnings=cleared.warnings)
        resources.runs.create(Record.of(state, view(Run(state, now)), Effects()), card)


def _run_id(caller: Caller) -> str:
    return digest(caller.id)[:RUN_ID_LENGTH]
