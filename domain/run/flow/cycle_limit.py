"""The limit on how often a run may enter a step, and raising it."""

from teamrun.domain.run.context import Run
from teamrun.domain.run.events import AddCycles
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.visit import Phase


def admit_blocked(run: Run) -> None:
    for visit in run.in_phase(Phase.BLOCKED):
        if run.state.cycles.get(visit.step.id, 0) < run.state.max_cycles:
            transitions.admit(run, visit)


def add_cycles(run: Run, event: AddCycles) -> str:
    state = run.state
    # Entries granted by hand are past the ceiling; the new cycles come on top of them.
    used = max([state.max_cycles, *(state.cycles[visit.step.id] for visit in run.in_phase(Phase.BLOCKED))])
    state.added_cycles += used - state.max_cycles + event.count
    text = f"Each step may now run {state.max_cycles} times."
    run.log("control", text)
    admit_blocked(run)
    return text
