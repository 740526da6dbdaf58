"""A person sends the run to a step, and the files stay as they are."""

from teamrun.domain.addresses import place_of
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls.targets import go_back, step_named
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import no_progress, parallel, transitions
from teamrun.domain.run.items import merging
from teamrun.domain.run.visit import Handoff


def loop_back(run: Run, control: Control) -> str:
    state, step = run.state, step_named(run, control.step)
    if not (copy := state.copy_at(place_of(step.id))):
        raise RefusedError(f"The team of {step.id} is not at work. Name the step that calls it, or retry its item.")
    if copy.item and not copy.workspace:
        raise RefusedError(f"The worktree of {step.id} is not ready yet. Try again when its first step has started.")
    if step.id not in run.path_of(copy.id) and not control.confirmed:
        raise RefusedError(f"{run.label(step)} has never run. Confirm with --yes to send the run there all the same.")
    scope = state.scopes[parallel.open_branch_with(run, step.id) or copy.id]  # a branch's siblings go on
    last = state.visit_in(scope.id) or next(reversed(state.visits_within(scope.id)), None)
    note = f"A person sent the run here from {run.whereabouts()}."
    handoff = transitions.redirected((last.outgoing or last.incoming) if last else scope.outcome or Handoff(), note)
    no_progress.forget(run)
    merging.take_back(run, scope.id)
    if (stop := transitions.abandon(run, scope.id)).commands:
        run.do(stop)
    state.added_cycles += 1 + max(0, state.cycles(scope.id).get(step.id, 0) - run.max_cycles(step))
    go_back(run, control, step, "sends the run to")
    scope.outcome, scope.cancelled = None, False
    transitions.arrive(run, scope.id, step.id, handoff)
    return f"The run goes to {run.label(step)}. Each step may now run {run.max_cycles(step)} times."
