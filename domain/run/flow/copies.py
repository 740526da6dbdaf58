"""The scopes of called teams: opening one, and folding it into what its caller keeps."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent
from teamrun.domain.run.commands import CloseItem, Stop
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import step_results
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import Call, Fate
from teamrun.domain.run.visit import Handoff, Source, StepStatus, Visit
from teamrun.domain.text import one_line, shorten

NOTE_LENGTH = 200
GIVEN_UP = "Its step was given up before it was merged."


def open_scope(run: Run, visit: Visit, place: str) -> Scope:
    scope = Scope(id=f"{visit.scope}{run.number()}/", call=Call(step=visit.step.id, place=place))
    run.state.scopes[scope.id] = scope
    return scope


def handed_across(handoff: Handoff) -> Handoff:
    """Into a copy or out of it. No step can take that back, and no question goes with it."""
    return handoff.model_copy(deep=True, update={"answered": True, "asked_by": None, "joins": []})


def agents_in(run: Run, scope: Scope) -> list[Agent]:
    place = scope.call.place if scope.call else ""
    return [agent for agent in run.state.agents.values() if agent.step.id.startswith(place)]


def brief_anew(run: Run, scope: Scope) -> None:
    """Others' work has been merged in, so what changed since an agent's last cycle is not the work to look at."""
    for agent in agents_in(run, scope):
        agent.known.clear()


def silence(run: Run, scope: Scope) -> Stop:
    """The stop for a copy's consoles, to which nothing more is owed.

    It names those too that another command is to close, since the copy's files must not be saved before they have.
    """
    delivery.close(run, agents := agents_in(run, scope))
    for agent in agents:
        agent.queue, agent.awaits, agent.stall, agent.given_up, agent.wrote_late = [], {}, None, False, None
    return Stop(consoles={agent.id: agent.generation for agent in agents if agent.generation})


def put_away(run: Run, scope: Scope, fate: Fate, note: str, commands: list[str]) -> None:
    """Collapse an item with no open visit to its line in the list."""
    state, call, item = run.state, scope.call, scope.item
    if not (call and item):
        return
    stop, split = silence(run, scope), state.split_of(scope)
    stop.commands = commands
    for agent in agents_in(run, scope):
        del state.agents[agent.id]
    if not state.closing:  # else the release saves and removes all that is left
        apart = {visit.step.id for visit in state.left if visit.scope.startswith(scope.id) and visit.step.works_apart}
        close = CloseItem(
            step=call.step,
            split=item.split,
            item=item.id,
            checkout=item.checkout,
            root=scope.workspace,
            base=item.base,
            candidate=item.candidate,
            is_merged=fate is Fate.KEPT and item.candidate is not None,
            checkouts=sorted(apart),
            stop=stop,
        )
        run.do(close)
    state.remove(scope.id)
    listed = split.items[item.id]
    listed.fate, listed.scope, listed.note, listed.taken = fate, None, shorten(one_line(note), NOTE_LENGTH), False
    split.queue.withdraw(item.id)
    if split.winner == item.id and fate is not Fate.KEPT:
        split.winner = None
    run.log(
        f"item-{fate}", f"Item {call.step}/{item.id} {'has' if fate is Fate.FAILED else 'is'} {fate}", call.step, note
    )


def give_up_within(run: Run, within: str, splitting: list[Visit]) -> None:
    """Close the copies inside a scope whose visits have all left, and the splits that those were at."""
    state = run.state
    for visit in splitting:
        _give_up_split(run, visit)
    inside = (scope for scope in state.scopes.values() if scope.call and scope.id.startswith(within))
    for scope in sorted(inside, key=lambda scope: -len(scope.id)):
        if scope.id != within and scope.item:
            put_away(run, scope, Fate.DROPPED, GIVEN_UP, [])
        elif scope.id != within:
            state.fold(scope.id)


def _give_up_split(run: Run, visit: Visit) -> None:
    """What had failed by then still counts against the run."""
    split, step = run.state.splits[visit.step.id], visit.team_step
    split.drop_queued(GIVEN_UP)
    if (earlier := run.state.results.get(step.id)) and earlier.has_failed:
        return
    failed = [] if step.is_race else split.with_fate(Fate.FAILED)
    status, summary = (StepStatus.FAILED, f"Failed: {listing(failed)}.") if failed else (StepStatus.COMPLETED, GIVEN_UP)
    step_results.keep(run, visit, Source(visit=visit.id, step=step.id, role=step.title, summary=summary, status=status))
