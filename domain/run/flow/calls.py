"""A team step: calling its team in place, and what the step hands on when the call is over."""

from teamrun.domain import rejections
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import OpenCall
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import copies, demands, step_results, transitions
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.visit import Handoff, Phase, Source, StepStatus, Visit
from teamrun.domain.team import EndNode, StartNode
from teamrun.domain.team_parts import OnFailure


def ask_for_call(run: Run, visit: Visit) -> None:
    each, results = visit.team_step.each, run.state.inherited(visit.scope, lambda scope: scope.results)
    source = results.get(each) if isinstance(each, str) else None
    run.await_command(visit, OpenCall(step=visit.step.id, revision=visit.revision, source=source))


def enter_copy(run: Run, scope: Scope, handoff: Handoff) -> None:
    """From the copy's start node on."""
    start = run.graph.around(scope.call.place if scope.call else "").of_kind(StartNode)[0]
    visit = transitions.open_visit(run, scope.id, start.id, copies.handed_across(handoff))
    visit.incoming.flags, visit.incoming.declined = {}, []
    if not scope.item:  # an item's start cuts its worktree first
        visit.phase, visit.outgoing = Phase.COMPLETED, visit.incoming


def call_in_place(run: Run, visit: Visit, inputs: dict[str, str], handoff: Handoff) -> None:
    scope = copies.open_scope(run, visit, f"{visit.step.id}/")
    if scope.call:
        scope.call.inputs = inputs
    enter_copy(run, scope, handoff)


def come_back(run: Run, end: Visit) -> tuple[Handoff, list[str]]:
    """Close a copy that has reached an end. Returns its last hand-off, and what has failed in it."""
    failures = outcome.failures(run, end)
    transitions.leave(run, end)
    run.state.fold(end.scope)
    return copies.handed_across(end.incoming), failures


def on_end(run: Run, visit: Visit, end: Visit) -> None:
    visit.heard = demands.met_up_to(run, run.state.scopes[end.scope])
    handoff, failures = come_back(run, end)
    last = next((source for source in handoff.sources if source.report), None)
    own = Source(visit=visit.id, step=visit.step.id, role=run.label(visit.step), summary=listing(failures))
    if failures:
        own.status = StepStatus.FAILED
        handoff.sources.insert(0, own)
    else:  # a failure that the copy has mended, or routed round, is not the caller's to route
        handoff.sources = [source for source in handoff.sources if source.status is StepStatus.COMPLETED]
    complete(run, visit, handoff, own.model_copy(update={"report": last and last.report}))
    if handoff.declined:
        visit.target, visit.released = run.graph.around(visit.step.id).of_kind(EndNode)[0].id, True


def complete(run: Run, visit: Visit, handoff: Handoff, own: Source) -> None:
    step, failed = visit.step, own.status is StepStatus.FAILED
    step_results.keep(run, visit, own)
    visit.phase, visit.outgoing, visit.stall, visit.question = Phase.COMPLETED, handoff, None, None
    text = f"{run.label(step)} {'failed' if failed else 'completed'}"
    run.log("failed" if failed else "completed", text, step.id, own.summary)
    run.remember(visit)


def held_by_failure(run: Run, visit: Visit, handoff: Handoff) -> Stall | None:
    """Failed work goes on only where the team says so: by `onFailure`, or by a connection that sends it back."""
    step = visit.team_step
    if not handoff.has_failure or visit.released or step.on_failure is not OnFailure.STALL:
        return None
    routes = any(edge.when for edge in run.graph.leaving(step.id))
    if routes and rejections.rejection_targets(run.graph.around(step.id), step.id):
        return None
    return run.stall(Reason.TEAM_FAILED, transitions.summarize(handoff))
