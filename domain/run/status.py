"""Whether a run moves, and if not why. All of it is derived from the state."""

from teamrun.domain.addresses import place_of
from teamrun.domain.run.agents.agent import Agent
from teamrun.domain.run.commands import CloseItem
from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason, StallView, explain
from teamrun.domain.run.state import Status
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import CommandStep, EndNode, StartNode

_ITEM_GIVES_OUT = {Reason.MAX_CYCLES, Reason.NO_PROGRESS, Reason.STEP_FAILED}


def _hindered(run: Run, agent: Agent, seen: frozenset[str] = frozenset()) -> Agent | None:
    """The agent, or a teammate that it waits for, whose trouble keeps it from going on."""
    if agent.stall:
        return agent
    awaited = (run.state.agents[name] for name in agent.awaits if name not in seen) if agent.at_rest else ()
    return next(filter(None, (_hindered(run, other, seen | {agent.id}) for other in awaited)), None)


def stall_of(run: Run, visit: Visit) -> StallView | None:
    if visit.stall:
        whole = f"Item {place[:-1]}" if (place := place_of(visit.step.id)) else "The run"
        who = whole if isinstance(visit.step, StartNode | EndNode) else run.label(visit.step)
        stall = explain(visit.stall, run.state.run, visit.step.id, who)
        if stall.reason in _ITEM_GIVES_OUT and run.state.item_around(visit.scope):
            stall.remedy += f" To retry or drop this item alone, see `teamrun items {run.state.run}`."
        return stall
    agent = run.awaited_agent(visit)
    depends = visit.phase is Phase.WORKING or (
        visit.phase is Phase.COMPLETED and not visit.command and agent and agent.in_turn
    )
    if agent and depends and (hindered := _hindered(run, agent)) and hindered.stall:
        return explain(hindered.stall, run.state.run, hindered.step.id, run.label(hindered.step))
    return None


def stalls(run: Run) -> list[StallView]:
    """Those that need a person come first."""
    watch = run.state.watch
    of_watch = watch.stall if watch and (watch.has_lapsed or run.in_phase(Phase.ENDED)) else None
    paused = [explain(stall, run.state.run) for stall in (run.state.paused, run.state.over_budget, of_watch) if stall]
    held = filter(None, (stall_of(run, visit) for visit in run.state.visits.values()))
    return [] if run.state.closing else paused + sorted(held, key=lambda stall: not stall.needs_you)


def at_work(run: Run, visit: Visit) -> bool:
    """Whether its time counts."""
    if isinstance(visit.step, CommandStep) or visit.phase is Phase.CALLING:
        return bool(visit.command)
    if not (agent := run.agent(visit)) or stall_of(run, visit):
        return False
    return bool(visit.command) or (moves(run, visit) and (agent.in_turn or not run.halted))


def is_passive(visit: Visit) -> bool:
    """It waits for other visits, and they say whether the run moves."""
    return visit.phase in {Phase.CALLING, Phase.OFFERED} and not (visit.command or visit.stall or visit.question)


def is_closing_items(run: Run, visit: Visit) -> bool:
    return any(isinstance(each, CloseItem) and each.step == visit.step.id for each in run.state.pending.values())


def moves(run: Run, visit: Visit) -> bool:
    if visit.phase in {Phase.CALLING, Phase.OFFERED}:
        return bool(visit.command) or is_closing_items(run, visit)
    if run.state.over_budget and visit.phase is Phase.WORKING:
        return False
    stall = stall_of(run, visit)
    return bool(visit.command) or not (visit.phase in {Phase.ASKING, Phase.ENDED} or (stall and stall.needs_you))


def resting_status(run: Run) -> Status:
    """The status, were the run neither paused nor closing."""
    visits = run.state.visits.values()
    if run.in_phase(Phase.BLOCKED) or run.state.over_budget:
        return Status.BLOCKED
    if visits and all(v.phase is Phase.ENDED or (v.stall and v.stall.reason is Reason.NO_ROUTE) for v in visits):
        return Status.AWAITING_FINALIZATION
    return (
        Status.RUNNING if all(is_passive(v) or (moves(run, v) and not v.question) for v in visits) else Status.WAITING
    )


def status(run: Run) -> Status:
    closing = run.state.closing
    if closing and closing.done:
        return closing.status
    return Status.PAUSED if run.state.paused else resting_status(run)
