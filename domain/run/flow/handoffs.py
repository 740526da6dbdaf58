"""From a completion to the hand-off. The gates come in this order, and each either holds the visit or lets it by."""

from teamrun.domain.flags import NEEDS_INPUT, describe
from teamrun.domain.run.commands import Inspect, Measure, Result
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import checks, questions, step_results, transitions
from teamrun.domain.run.flow.expected_flags import cut_off, ways_out
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import HandoffMode, NodeKind

WORKSPACE_GONE = "The step's workspace no longer exists, so its changes are not known."


def proceed(run: Run, visit: Visit, handoff: Handoff) -> None:
    if visit.step.kind is NodeKind.AGENT and not (_verified(run, visit) and checks.is_checked(run, visit)):
        return
    ahead = [visit.target] if visit.target else ways_out(run, visit, handoff.flags)
    waits = len(ahead) == 1 and run.graph.nodes[ahead[0]].kind is NodeKind.WAIT and not visit.branch
    manual = (run.state.handoff or visit.step.handoff) is HandoffMode.MANUAL and visit.agent and not visit.released
    if not ahead and visit.check and cut_off(visit, handoff.flags):
        visit.hold = run.trouble(Reason.CHECK_CUT_OFF, f"`{visit.check.command}` was {visit.check.executed.outcome}.")
    elif handoff.flags.get(NEEDS_INPUT) is True and not waits:
        questions.ask(run, visit)
    elif not ahead:
        visit.hold = run.trouble(Reason.NO_ROUTE, f"The flags are: {describe(handoff.flags) or 'none'}.")
    elif visit.step.id in handoff.joins and not visit.released:
        visit.hold = run.trouble(Reason.NO_ROUTE, "The flags lead round a circle of joins, where nothing changes them.")
    elif manual:
        visit.hold = run.trouble(Reason.MANUAL_HANDOFF, transitions.summarize(handoff))
    else:
        if handoff.flags.pop(NEEDS_INPUT, None) is True:
            handoff.asked_by = visit.id
        handoff.joins = sorted({*handoff.joins, visit.step.id}) if visit.step.kind is NodeKind.JOIN else []
        if visit.completed_again:  # the next step then looks at the workspace, and at who else works there
            handoff.snapshot = None
        if visit.step.kind is NodeKind.AGENT:
            step_results.gather(run, visit, handoff.sources[0])
        transitions.leave(run, visit)
        transitions.go(run, visit.step.id, ahead, handoff, visit.branch)


def _verified(run: Run, visit: Visit) -> bool:
    before, after = visit.before, visit.after
    if visit.inspected or not before:
        return True
    if not after:
        run.start_job(visit, Measure(root=visit.root or before.root))
    elif visit.step.read_only and after.root == before.root and after.differs_from(before):
        run.start_job(visit, Inspect(before=before, after=after))
    return visit.job is None


def take_snapshot(visit: Visit, handoff: Handoff, snapshot: Snapshot | None) -> None:
    visit.after = handoff.snapshot = snapshot


def on_measured(visit: Visit, handoff: Handoff, result: Result) -> None:
    take_snapshot(visit, handoff, result.snapshot)
    if not result.snapshot:
        visit.inspected = True
        handoff.risks.append(WORKSPACE_GONE)
