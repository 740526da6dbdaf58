"""A run as people and scripts see it. All of it is derived from the state."""

from functools import lru_cache

from teamrun.domain.console import ConsoleState
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest
from teamrun.domain.run.agents.agent import Agent
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import step_results
from teamrun.domain.run.frozen import PARTS_KEPT
from teamrun.domain.run.stalls import Reason, Stall, explain
from teamrun.domain.run.state import Status
from teamrun.domain.run.visit import Phase, Question, Visit
from teamrun.domain.team import Budget, Mode, NodeKind
from teamrun.domain.usage import Usage


class StepView(Model):
    id: str
    role: str
    phase: Phase
    cycle: int
    agent: str | None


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
    status: Status
    moving: bool
    """Something will happen without a person."""
    workspace: str | None
    branch: str | None
    """Of the run's own worktree."""
    path: list[str]
    max_cycles: int
    steps: list[StepView]
    """Where it is now."""
    agents: list[AgentView]
    question: Question | None
    questions: list[Question]
    stalled: Stall | None
    stalls: list[Stall]
    setbacks: str = ""
    """The steps that failed or were cancelled, and that the run went on without."""
    kept_work: list[str] = []
    """A note on each worktree or branch that holds work which was not merged."""
    finishes_at_end: bool = False
    unfinished_because: str = ""
    """At an end: Finish failed or an approval was declined, so only a person finishes it."""
    usage: Usage = Usage()
    usage_by_step: dict[str, Usage] = {}
    budget: Budget | None = None
    pull_request: PullRequest | None = None
    """This, tokens and cost are on record beside the run: the workflow's own query does not know them."""

    @property
    def ready_to_finish(self) -> bool:
        return self.status is Status.AWAITING_FINALIZATION and not (self.moving or self.stalls)

    @property
    def needs_person(self) -> bool:
        stuck = not self.moving or self.question or (self.stalled and self.stalled.needs_you)
        return bool(stuck) and not self.status.closed


def workflow_id(run: str) -> str:
    return f"teamrun-{run}"


def _hindered(run: Run, agent: Agent, seen: frozenset[str] = frozenset()) -> Agent | None:
    """The agent, or a teammate that it waits for, whose trouble keeps it from going on."""
    if agent.trouble:
        return agent
    awaited = (run.state.agents[name] for name in agent.awaits if name not in seen) if agent.at_rest else ()
    return next(filter(None, (_hindered(run, other, seen | {agent.id}) for other in awaited)), None)


def _stall(run: Run, visit: Visit) -> Stall | None:
    if visit.hold:
        starting = visit.step.kind is NodeKind.START
        return explain(visit.hold, run.state.run, visit.step.id, "The run" if starting else run.label(visit.step))
    agent = run.agent(visit)
    depends = visit.phase is Phase.WORKING or (
        visit.phase is Phase.COMPLETED and not visit.job and agent and agent.in_turn
    )
    if agent and depends and (hindered := _hindered(run, agent)) and hindered.trouble:
        return explain(hindered.trouble, run.state.run, hindered.step.id, run.label(hindered.step))
    return None


def stalls(run: Run) -> list[Stall]:
    """Those that need a person come first."""
    paused = [explain(trouble, run.state.run) for trouble in (run.state.paused, run.state.over_budget) if trouble]
    held = filter(None, (_stall(run, visit) for visit in run.state.visits.values()))
    return [] if run.state.closing else paused + sorted(held, key=lambda stall: not stall.needs_you)


def at_work(run: Run, visit: Visit) -> bool:
    """Whether its time counts."""
    if not (agent := run.agent(visit)) or _stall(run, visit):
        return False
    return bool(visit.job) or (_moves(run, visit) and (agent.in_turn or not run.halted))


def _moves(run: Run, visit: Visit) -> bool:
    if run.state.over_budget and visit.phase is Phase.WORKING:
        return False
    stall = _stall(run, visit)
    return bool(visit.job) or not (visit.phase in {Phase.ASKING, Phase.ENDED} or (stall and stall.needs_you))


def resting_status(run: Run) -> Status:
    """The status, were the run neither paused nor closing."""
    visits = run.state.visits.values()
    if run.in_phase(Phase.BLOCKED) or run.state.over_budget:
        return Status.BLOCKED
    if visits and all(v.phase is Phase.ENDED or (v.hold and v.hold.reason is Reason.NO_ROUTE) for v in visits):
        return Status.AWAITING_FINALIZATION
    return Status.RUNNING if all(_moves(run, visit) for visit in visits) else Status.WAITING


def status(run: Run) -> Status:
    closing = run.state.closing
    if closing and closing.done:
        return closing.status
    return Status.PAUSED if run.state.paused else resting_status(run)


# A view is made for every record, and in a large team nearly all of its parts are as they were.
@lru_cache(PARTS_KEPT)
def _agent_view(name: str, role: str, steps: frozenset[str], provider: str, console: ConsoleState) -> AgentView:
    return AgentView(id=name, role=role, steps=sorted(steps), provider=provider, console=console)


@lru_cache(PARTS_KEPT)
def _time_at_work(seconds: float) -> Usage:
    return Usage(seconds=round(seconds, 1))


def glance(run: Run) -> RunView:
    """The view without what grows with the team: its agents, and the time of each step."""
    state = run.state
    visits = list(state.visits.values())
    questions, held = [visit.question for visit in visits if visit.question], stalls(run)
    moving = not state.paused and (not visits or any(_moves(run, visit) for visit in visits))
    return RunView(
        id=state.run,
        workflow_id=workflow_id(state.run),
        team=state.team.name,
        mode=state.team.mode,
        project=state.project,
        status=status(run),
        moving=not state.closing.done if state.closing else moving,
        workspace=state.workspace,
        branch=state.worktree.branch if state.worktree else None,
        path=list(state.path),
        max_cycles=state.max_cycles,
        steps=[StepView(id=v.step.id, role=v.step.title, phase=v.phase, cycle=v.cycle, agent=v.agent) for v in visits],
        agents=[],
        question=next(iter(questions), None),
        questions=questions,
        stalled=next(iter(held), None),
        stalls=held,
        setbacks=step_results.setbacks(run),
        kept_work=step_results.kept_work(run) + (state.closing.kept if state.closing else []),
        finishes_at_end=state.finishes_at_end and not state.closing,
        unfinished_because=state.unfinished_because if run.in_phase(Phase.ENDED) else "",
        usage=_time_at_work(state.stopwatch.seconds),
        budget=state.budget,
    )


def view(run: Run) -> RunView:
    state, seen = run.state, glance(run)
    played = {agent.id: {agent.step.id} for agent in state.agents.values()}
    for step, name in state.agent_of.items():
        played[name].add(step)
    seen.agents = [
        _agent_view(agent.id, agent.step.title, frozenset(played[agent.id]), agent.profile.provider, agent.console)
        for agent in state.agents.values()
    ]
    seen.usage_by_step = {step: _time_at_work(seconds) for step, seconds in state.stopwatch.by_step.items()}
    return seen
