"""Starting runs: new ones, repeats and forks."""

import asyncio
import re
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from teamrun.activities import git
from teamrun.activities.copies import key_of
from teamrun.activities.github.issues import read_issue
from teamrun.activities.resources import Resources
from teamrun.activities.trails import inherit
from teamrun.domain.addresses import RunGraph
from teamrun.domain.errors import TeamrunError
from teamrun.domain.github.briefs import issue_task
from teamrun.domain.launch import MAX_TASK, Inputs, Launch, Plan, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.report import Report
from teamrun.domain.run.context import Run
from teamrun.domain.run.execution import Execution
from teamrun.domain.run.flow.preparation import START_REQUEST
from teamrun.domain.run.state import State, digest, outline
from teamrun.domain.run.view import view
from teamrun.domain.team import Item
from teamrun.domain.team_parts import OnEnd
from teamrun.domain.text import one_line, shorten
from teamrun.service.login_shell import login_environment
from teamrun.service.runs import preflight
from teamrun.service.runs.inheritance import demands_of_fork, pass_on_said
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.sandboxing import require_install_outside, require_sandbox
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.store import environments, teams_in_use
from teamrun.store.history.runs import Card, RunDetail
from teamrun.store.project import find_project
from teamrun.store.settings import load_settings

RUN_ID_LENGTH = 10
CLAIM_SECONDS = 60
TASK_SHOWN = 200

Admit = Callable[[Plan], None]
"""Raises to refuse a start. Nothing else happens between its call and the run's being on record."""


class TicketTakenError(TeamrunError):
    def __init__(self, run: RunDetail) -> None:
        super().__init__(
            f"Ticket {run.ticket} already has a live run: {run.id}, of the team {run.team}, "
            f"in {run.workspace or 'a workspace that is not ready yet'}. Finish or cancel that run first."
        )


class Caller(Model):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex, min_length=1, max_length=200)
    """Sending a request again under its id does nothing twice."""
    env: dict[str, str] | None = None
    """The caller's environment, for the agents. Left out: that of the user's login shell."""
    accept_no_sandbox: bool = False
    """If no sandbox can be made, turn it off in the user's settings. Otherwise such a start is refused with 428."""

    async def environment(self, folder: Path) -> dict[str, str]:
        return environments.without_exports(await login_environment(folder) if self.env is None else self.env)


class RunStarter:
    def __init__(self, resources: Resources, temporal: TemporalConnection, queries: RunQueries) -> None:
        self._resources = resources
        self._temporal = temporal
        self._queries = queries

    async def start(self, launch: Launch, caller: Caller, admit: Admit | None = None) -> RunDetail:
        inputs = Inputs(**dict(launch))
        if inputs.issue and not self._resources.runs.exists(run_id(caller)):
            inputs = await self._with_issue(inputs, inputs.issue, caller)
        return await self.start_with(inputs, caller, admit)

    async def _with_issue(self, inputs: Inputs, name: str, caller: Caller) -> Inputs:
        project = await asyncio.to_thread(find_project, Path(inputs.folder))
        env, trusted = await caller.environment(project), load_settings(self._resources.home, None).trusted_reviewers
        issue = await asyncio.to_thread(read_issue, project, name, env, trusted)
        task = shorten(issue_task(issue, inputs.task), MAX_TASK)
        return inputs.model_copy(update={"task": task, "issue": None, "source": issue.source, "title": issue.title})

    async def again(self, run: str, caller: Caller) -> RunDetail:
        inputs, origin = self._resources.inputs(run), TriggeredBy(kind="run-again", run=run)
        changes = {"fork_of": None, "follows": None, "worktree_name": inputs.worktree_name if inputs.ticket else None}
        return await self.start_with(inputs.model_copy(update={"triggered_by": origin, **changes}), caller)

    async def fork(self, run: str, step: str, cycle: int | None, caller: Caller) -> RunDetail:
        checkpoint, source = self._queries.checkpoint(run, step, cycle), self._resources.state(run)
        if checkpoint.item:
            raise TeamrunError(
                f"A run cannot be forked inside an item. Fork it from {step.partition('/')[0]} or later."
            )
        changes: dict[str, object] = {"triggered_by": TriggeredBy(kind="fork", run=run), "workspace": "worktree"}
        changes |= dict.fromkeys(("ticket", "worktree_name", "follows"))
        inputs = self._resources.inputs(run).model_copy(update={**changes, "fork_of": checkpoint.files})
        await inherit(self._resources, run_id(caller), source, checkpoint)
        for scope in checkpoint.scopes.values():  # those workspaces stay the source's
            scope.workspace = scope.files = None
        documents = self._resources.documents
        documents.put_all(run_id(caller), documents.several(run, Report, checkpoint.reports))
        for split in checkpoint.splits.values():
            keys = (key_of(item.listing, name) for name, item in split.items.items())
            documents.put_all(run_id(caller), documents.several(run, Item, keys))
            for item in split.items.values():  # their refs go when the source is pruned
                item.saved, item.taken = None, False
        pass_on_said(documents, run, run_id(caller), documents.exchanges(run))
        return await self.start_with(
            inputs,
            caller,
            demands=demands_of_fork(source, checkpoint),
            start_from=checkpoint,
            baseline=source.baseline,
            counter=checkpoint.counter,
            added_cycles=source.added_cycles,
            raised_budget=source.raised_budget,
        )

    async def start_with(
        self, inputs: Inputs, caller: Caller, admit: Admit | None = None, **beginning: object
    ) -> RunDetail:
        """`beginning` has fields of the run's first state."""
        resources, run = self._resources, run_id(caller)
        await self._earlier_run(inputs, run)  # so that a refusal need not wait for the rest
        env = await caller.environment(await asyncio.to_thread(find_project, Path(inputs.folder)))
        cleared = await asyncio.to_thread(preflight.clear, resources.home, inputs, env)
        if cleared.plan.team.on_end is OnEnd.WATCH and inputs.workspace == "auto":  # its work may come back for days
            inputs = inputs.model_copy(update={"workspace": "worktree"})
        if not (resources.runs.exists(run) or inputs.no_sandbox):
            await asyncio.to_thread(require_sandbox, resources.home, or_go_without=caller.accept_no_sandbox)
            if caller.accept_no_sandbox:  # the settings may have changed
                cleared = await asyncio.to_thread(preflight.clear, resources.home, inputs, env)
            if inputs.workspace != "worktree":
                await asyncio.to_thread(require_install_outside, resources.home, cleared.project)
        await self._temporal.call(lambda client: client.service_client.check_health())
        earlier = await self._earlier_run(inputs, run)
        if not resources.runs.exists(run):  # nothing is awaited from here to the row, so no two starts both pass
            if admit:
                admit(cleared.plan)
            if earlier and inputs.worktree_name and git.has_worktree(cleared.project, inputs.worktree_name):
                # What the ticket's earlier runs left counts as this one's work, for its diff and for its commit.
                inputs = inputs.model_copy(update={"workspace": "worktree"})
                beginning["baseline"] = beginning.get("baseline") or resources.runs.state(earlier.id).baseline
            team = outline(cleared.plan.team)
            state = State(
                run=run,
                project=str(cleared.project),
                machine=self._temporal.machine,
                team=team,
                inputs=cleared.plan.inputs,
                handoff=inputs.handoff,
                compacting=cleared.compacting,
                project_check=cleared.plan.check,
                allowances=cleared.settings.allowances,
                limits={login: each for login, each in resources.limits.items() if each.until > datetime.now(UTC)},
                epoch=1,
            ).model_copy(update=beginning)
            if state.start_from and (first := state.start_from.arrival.step.id) not in RunGraph(team).nodes:
                raise TeamrunError(f"The team no longer has the step {first}. Fork from another.")
            self._keep(state, inputs.model_copy(update={"folder": state.project, "team": cleared.team}), cleared, env)
        if resources.runs.execution(run) == (0, None):
            await self._temporal.start(Execution(state=resources.runs.state(run)))
        await self._queries.verdict(run, START_REQUEST, CLAIM_SECONDS)
        return self._queries.detail(run)

    async def _earlier_run(self, inputs: Inputs, run: str) -> RunDetail | None:
        """Of the same ticket. It awaits only to refuse."""
        runs = self._resources.runs
        last = runs.last_of_ticket(inputs.ticket) if inputs.ticket and not runs.exists(run) else None
        if last and not last.status.closed:
            await self._queries.verdict(last.id, START_REQUEST, CLAIM_SECONDS)  # it then knows its workspace
            raise TicketTakenError(self._queries.detail(last.id))
        return last

    def _keep(self, state: State, inputs: Inputs, cleared: preflight.Preflight, env: dict[str, str]) -> None:
        """The row comes last: once it exists, the run starts even if this service dies now."""
        resources, now = self._resources, datetime.now(UTC)
        plan = cleared.plan_for(resources.home, state.run)
        environments.keep(resources.home, state.run, env)
        teams_in_use.remember(resources.home, state.run, cleared.file)
        resources.documents.put(state.run, inputs)
        resources.documents.put(state.run, cleared.settings)
        resources.documents.put(state.run, plan, state.revision)
        paragraphs = re.split(r"\n\s*\n", inputs.label or inputs.title or inputs.task[: TASK_SHOWN * 5])
        task = shorten(" · ".join(filter(None, map(one_line, paragraphs))), TASK_SHOWN)
        warnings = [*cleared.warnings, *self._temporal.warnings]
        card = Card(
            task=task,
            created_at=now,
            triggered_by=inputs.triggered_by,
            ticket=inputs.ticket,
            source=inputs.source,
            warnings=warnings,
        )
        resources.runs.create(state, view(Run(state, now)), card)


def run_id(caller: Caller) -> str:
    return digest(caller.id)[:RUN_ID_LENGTH]
