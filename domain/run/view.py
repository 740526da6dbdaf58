"""A run as people and scripts see it. All of it is derived from the state."""

from typing import Self

from teamrun.domain.console import ConsoleState
from teamrun.domain.landing import Landing
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import CheckBaseline, RunCheck, Verify
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls.applicable import ControlName, applicable
from teamrun.domain.run.flow import checks, refusals, step_results, watch_status
from teamrun.domain.run.items import status as item_status
from teamrun.domain.run.items.status import ItemView
from teamrun.domain.run.offers import RefusalView
from teamrun.domain.run.stalls import StallView
from teamrun.domain.run.state import Judgement, Outcome, State, Status
from teamrun.domain.run.status import moves, stalls, status
from teamrun.domain.run.visit import Phase, Question
from teamrun.domain.team_parts import Budget, Mode, NodeKind
from teamrun.domain.usage import Usage

FAILED_RUN = "A run that has failed does not finish by itself."


class StepView(Model):
    id: str
    role: str
    kind: NodeKind = NodeKind.AGENT
    phase: Phase
    cycle: int
    agent: str | None
    checking: bool = False


class AgentView(Model):
    id: str
    role: str
    steps: list[str]
    provider: str
    console: ConsoleState


class RunView(Model):
    id: str
    workflow_id: str
    team: str
    mode: Mode
    project: str
    inputs: dict[str, str] = {}
    status: Status
    outcome: Outcome | None = None
    """None until it is at its end, and for a run that was cancelled before."""
    outcome_reason: str = ""
    moving: bool
    """Something will happen without a person."""
    workspace: str | None
    branch: str | None
    """Of the run's own worktree."""
    path: list[str]
    max_cycles: int
    steps: list[StepView]
    """Where it is now."""
    items: list[ItemView] = []
    """Of each team step's last entry."""
    item_lists: list[str] = []
    """The team steps that have a list of items, even an empty one."""
    agents: list[AgentView]
    question: Question | None
    questions: list[Question]
    stalled: StallView | None
    stalls: list[StallView]
    refusals: list[RefusalView] = []
    """What the sandbox has refused, and a person may allow."""
    controls: list[ControlName] = []
    """Those that apply now."""
    failed_steps: list[str] = []
    """Those whose last visit failed, was cancelled or had a red check."""
    setbacks: str = ""
    """The steps that failed or were cancelled, and that the run went on without."""
    kept_work: list[str] = []
    """A note on each worktree or branch that holds work which was not merged."""
    finishes_at_end: bool = False
    unfinished_because: str = ""
    """At an end: Finish or the run has failed, so only a person finishes it."""
    cancelled_from_outside: bool = False
    usage: Usage = Usage()
    usage_by_step: dict[str, Usage] = {}
    budget: Budget | None = None
    landing: Landing | None = None
    """Of a closed run that left work on a branch of its own."""
    continued_by: str | None = None
    """The later run that has gone on with that work, and is the one to merge."""
    pull_request: PullRequest | None = None
    """This, the landing, tokens and cost are on record beside the run: the workflow's own query does not know them."""

    @property
    def rests_watching(self) -> bool:
        """It waits for GitHub, and for nobody here."""
        at_its_end = self.status is Status.AWAITING_FINALIZATION and self.outcome is not Outcome.FAILED
        return bool(self.pull_request and self.pull_request.watching and at_its_end and not self.stalls)

    @property
    def ready_to_finish(self) -> bool:
        return self.status is Status.AWAITING_FINALIZATION and not (self.moving or self.stalls or self.rests_watching)

    @property
    def awaits_merge(self) -> bool:
        return self.status is Status.FINISHED and bool(self.landing and self.landing.waits) and not self.pull_request

    @property
    def needs_person(self) -> bool:
        idle = not (self.moving or self.rests_watching)
        stuck = idle or self.question or self.refusals or (self.stalled and self.stalled.needs_you)
        return bool(stuck) and not self.status.closed

    @property
    def noteworthy(self) -> bool:
        return self.needs_person or self.cancelled_from_outside or self.rests_watching

    def judged(self, judgement: Judgement) -> Self:
        return self.model_copy(update={"outcome": judgement.outcome, "outcome_reason": judgement.reason})


def workflow_id(run: str) -> str:
    return f"teamrun-{run}"


def _agents(state: State) -> list[AgentView]:
    played = {agent.id: {agent.step.id} for agent in state.agents.values()}
    for step, name in state.agents_by_step.items():
        played[name].add(step)
    return [
        AgentView(
            id=a.id, role=a.step.title, steps=sorted(played[a.id]), provider=a.profile.provider, console=a.console
        )
        for a in state.agents.values()
    ]


def _time_at_work(seconds: float) -> Usage:
    return Usage(seconds=round(seconds, 1))


def _reason(run: Run, judgement: Judgement) -> str:
    """With the remedy, where a check is all that the run lacks."""
    remedy = f" `teamrun recheck {run.state.run}` runs it on them." if checks.is_unmeasured(run) else ""
    return judgement.reason + remedy


def view(run: Run) -> RunView:
    state = run.state
    visits = list(state.visits.values())
    questions, held = [visit.question for visit in visits if visit.question], stalls(run)
    judgement = outcome.of_run(run)
    failed = FAILED_RUN if judgement and judgement.outcome is Outcome.FAILED else ""
    moving = not state.paused and (not visits or any(moves(run, visit) for visit in visits))
    return RunView(
        id=state.run,
        workflow_id=workflow_id(state.run),
        team=state.team.name,
        mode=state.team.mode,
        project=state.project,
        inputs=state.inputs,
        status=status(run),
        outcome=judgement.outcome if judgement else None,
        outcome_reason=_reason(run, judgement) if judgement else "",
        cancelled_from_outside=bool(state.closing and state.closing.from_outside),
        moving=not state.closing.done if state.closing else moving,
        workspace=state.workspace,
        branch=state.worktree.branch if state.worktree else None,
        path=list(state.path),
        max_cycles=state.max_cycles,
        steps=[
            StepView(
                id=v.step.id,
                role=v.step.title,
                kind=v.step.kind,
                phase=v.phase,
                cycle=v.cycle,
                agent=v.agent,
                checking=isinstance(state.pending.get(v.command or ""), RunCheck | CheckBaseline | Verify),
            )
            for v in visits
        ],
        items=item_status.views(run),
        item_lists=list(state.splits),
        agents=_agents(state),
        question=next(iter(questions), None),
        questions=questions,
        stalled=next(iter(held), None),
        stalls=held,
        refusals=refusals.views(run),
        failed_steps=[step for step, result in state.results.items() if result.has_failed],
        setbacks=step_results.setbacks(run),
        kept_work=step_results.kept_work(run) + (state.closing.kept if state.closing else []),
        finishes_at_end=state.finishes_at_end and not state.closing,
        unfinished_because=(state.unfinished_because or failed) if run.in_phase(Phase.ENDED) else "",
        usage=_time_at_work(state.stopwatch.seconds),
        usage_by_step={step: _time_at_work(seconds) for step, seconds in state.stopwatch.by_step.items()},
        budget=state.budget,
        controls=applicable(run),
        pull_request=watch_status.watched(run),
    )
