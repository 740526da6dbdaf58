"""Whether a run moves, and if not why. All of it is derived from the state."""

from teamrun.domain.run.agents.agent import Agent
from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason, StallView, explain
from teamrun.domain.run.state import Status
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import CommandStep, EndNode, StartNode


def _hindered(run: Run, agent: Agent, seen: frozenset[str] = frozenset()) -> Agent | None:
    """The agent, or a teammate that it waits for, whose trouble keeps it from going on."""
    if agent.stall:
        return agent
    awaited = (run.state.agents[name] for name in agent.awaits if name not in seen) if agent.at_rest else ()
    return next(filter(None, (_hindered(run, other, seen | {agent.id}) for other in awaited)), None)


def _stall(run: Run, visit: Visit) -> StallView | None:
    if visit.stall:
        starting = isinstance(visit.step, StartNode | EndNode)
        return explain(visit.stall, run.state.run, visit.step.id, "The run" if starting else run.label(visit.step))
    agent = run.awaited_agent(visit)
    depends = visit.phase is Phase.WORKING or (
        visit.phase is Phase.COMPLETED and not visit.command and agent and agent.in_turn
    )
    if agent and depends and (hindered := _hindered(run, agent)) and hindered.stall:
        return explain(hindered.stall, run.state.run, hindered.step.id, run.label(hindered.step))
    return None


def stalls(run: Run) -> list[StallView]:
    """Those that need a person come first."""
    paused = [explain(stall, run.state.run) for stall in (run.state.paused, run.state.over_budget) if stall]
    held = filter(None, (_stall(run, visit) for visit in run.state.visits.values()))
    return [] if run.state.closing else paused + sorted(held, key=lambda stall: not stall.needs_you)


def at_work(run: Run, visit: Visit) -> bool:
    """Whether its time counts."""
    if isinstance(visit.step, CommandStep):
        return bool(visit.command)
    if not (agent := run.agent(visit)) or _stall(run, visit):
        return False
    return bool(visit.command) or (moves(run, visit) and (agent.in_turn or not run.halted))


def moves(run: Run, visit: Visit) -> bool:
    if run.state.over_budget and visit.phase is Phase.WORKING:
        return False
    stall = _stall(run, visit)
    return bool(visit.command) or not (visit.phase in {Phase.ASKING, Phase.ENDED} or (stall and stall.needs_you))


def resting_status(run: Run) -> Status:
    """The status, were the run neither paused nor closing."""
    visits = run.state.visits.values()
    if run.in_phase(Phase.BLOCKED) or run.state.over_budget:
        return Status.BLOCKED
    if visits and all(v.phase is Phase.ENDED or (v.stall and v.stall.reason is Reason.NO_ROUTE) for v in visits):
        return Status.AWAITING_FINALIZATION
    return Status.RUNNING if all(moves(run, visit) for visit in visits) else Status.WAITING


def status(run: Run) -> Status:
    closing = run.state.closing
    if closing and closing.done:
        return closing.status
    return Status.PAUSED if run.state.paused else resting_status(run)
