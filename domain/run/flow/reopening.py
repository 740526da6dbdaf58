"""Work that is over, or waits to be approved, goes back to the step that owes a demand."""

from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import demands, no_progress, transitions
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import DEMANDED, Listed
from teamrun.domain.run.visit import ROOT, Visit
from teamrun.domain.team import Keep, Node, TeamStep

_NOTE = "The work had been handed on, and comes back for what has been asked since."


def reopen(run: Run, last: Visit) -> Node | None:
    """From the visit at which a scope rests. Returns the step that it goes back to, if any owes a demand."""
    state, scope = run.state, run.state.scopes[last.scope]
    if not (owed := demands.not_yet_sent_back(run, scope)):
        return None
    depth = demands.depths(run.graph.around(last.step.id))
    step = min(owed.values(), key=lambda node: depth.get(node.id, 0))
    numbers = {to: state.demands[to].number for to, node in owed.items() if node is step}
    scope.sent_back_for |= numbers
    if any(state.demands[to].by_person for to in numbers):
        _grant_cycle(run, scope, step)
    no_progress.forget(run)
    handoff = transitions.redirected(last.outgoing or last.incoming, _NOTE)
    if (stop := transitions.abandon(run, scope.id)).commands:
        run.do(stop)
    run.log("sent-back", f"The work goes back to {run.label(step)}, for what has been asked", step.id)
    again, split = transitions.arrive(run, scope.id, step.id, handoff), scope.splits.get(step.id)
    if again and split and isinstance(step, TeamStep) and step.keep is Keep.ALL:  # its items have closed
        split.items[f"{DEMANDED}-{again.id}"], again.resumes = Listed(listing=DEMANDED), True
    return step


def _grant_cycle(run: Run, scope: Scope, step: Node) -> None:
    """The limit is the whole run's, so each of many items raises it only as far as it must."""
    beyond = run.state.cycles(scope.id).get(step.id, 0) + 1 - run.max_cycles(step)
    run.state.added_cycles += max(int(scope.id == ROOT), beyond)
