"""The limit on how often a scope may enter an agent, command or team step, and raising it."""

from teamrun.domain.run.context import Run
from teamrun.domain.run.events import AddCycles
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import TeamStep, WaitStep, WorkStep


def _used(run: Run, visit: Visit) -> int:
    return run.state.cycles(visit.scope).get(visit.step.id, 0)


def is_reached(run: Run, visit: Visit) -> bool:
    return isinstance(visit.step, WorkStep | TeamStep) and _used(run, visit) >= run.max_cycles(visit.step)


def admit(run: Run, visit: Visit) -> None:
    """Let the visit in, as the next cycle of its step."""
    state = run.state
    if visit.phase is Phase.BLOCKED:
        visit.step, visit.revision = run.graph.nodes[visit.step.id], state.revision
    visit.phase, visit.stall = Phase.PREPARING, None
    if isinstance(visit.step, WorkStep | WaitStep | TeamStep):
        visit.cycle = state.scopes[visit.scope].cycles[visit.step.id] = _used(run, visit) + 1
        run.path_of(visit.scope).append(visit.step.id)
        state.sends.clear()
        state.unfinished_because = ""
        run.admitted += (
            [] if run.attempts(visit) else [visit]
        )  # a judge has no checkpoint, as its items have none there


def admit_blocked(run: Run) -> None:
    for visit in run.in_phase(Phase.BLOCKED):
        if not is_reached(run, visit):
            admit(run, visit)


def add_cycles(run: Run, event: AddCycles) -> str:
    state = run.state
    # Entries granted by hand are past the ceiling; the new cycles come on top of them.
    blocked = run.in_phase(Phase.BLOCKED)
    state.added_cycles += max([0, *(_used(run, visit) - run.max_cycles(visit.step) for visit in blocked)]) + event.count
    text = f"Each step may now run {run.max_cycles(blocked[0].step) if blocked else state.max_cycles} times."
    run.log("control", text)
    admit_blocked(run)
    return text
