"""From a completion to the hand-off. The gates come in this order, and each either holds the visit or lets it by."""

from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT, describe
from teamrun.domain.run import delivery, gathering, movement, questions
from teamrun.domain.run.agent import Purpose
from teamrun.domain.run.commands import Inspect, Measure, Result, RunCheck
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.expectations import cut_off, ways_out
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import HandoffMode, NodeKind

WORKSPACE_GONE = "The step's workspace no longer exists, so its changes are not known."


def proceed(run: Run, visit: Visit, handoff: Handoff) -> None:
    if visit.step.kind is NodeKind.AGENT and not (_verified(run, visit) and _checked(run, visit)):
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
        visit.hold = run.trouble(Reason.MANUAL_HANDOFF, movement.summarize(handoff))
    else:
        if handoff.flags.pop(NEEDS_INPUT, None) is True:
            handoff.asked_by = visit.id
        handoff.joins = sorted({*handoff.joins, visit.step.id}) if visit.step.kind is NodeKind.JOIN else []
        if visit.completed_again:  # the next step then looks at the workspace, and at who else works there
            handoff.snapshot = None
        if visit.step.kind is NodeKind.AGENT:
            gathering.gather(run, visit, handoff.sources[0])
        movement.leave(run, visit)
        movement.go(run, visit.step.id, ahead, handoff, visit.branch)


def _verified(run: Run, visit: Visit) -> bool:
    before, after = visit.before, visit.after
    if visit.inspected or not before:
        return True
    if not after:
        run.start_job(visit, Measure(root=visit.root or before.root))
    elif visit.step.read_only and after.root == before.root and after.differs_from(before):
        run.start_job(visit, Inspect(before=before, after=after))
    return visit.job is None


def _checked(run: Run, visit: Visit) -> bool:
    check, agent = visit.step.check, run.agent(visit)
    if visit.checked or not (check and visit.root):
        return True
    if not agent or delivery.turn_has_ended(run, agent):
        run.log("checking", f"Checking {run.label(visit.step)}: {check.command}", visit.step.id)
        step = visit.step.id
        run.start_job(
            visit, RunCheck(step=step, revision=visit.revision, cycle=visit.cycle, root=visit.root, check=check)
        )
    return False


def take_snapshot(visit: Visit, handoff: Handoff, snapshot: Snapshot | None) -> None:
    visit.after = handoff.snapshot = snapshot


def on_measured(visit: Visit, handoff: Handoff, result: Result) -> None:
    take_snapshot(visit, handoff, result.snapshot)
    if not result.snapshot:
        visit.inspected = True
        handoff.risks.append(WORKSPACE_GONE)


def on_inspected(run: Run, visit: Visit, handoff: Handoff, result: Result) -> None:
    visit.inspected = True
    if not (findings := result.findings):
        return
    if findings.untracked:
        handoff.risks.append(
            f"New untracked files after the read-only {run.label(visit.step)}: {listing(findings.untracked)}"
        )
    changed = [f"{change.status} {change.path}" for change in findings.tracked]
    if findings.head_moved:
        changed.append("HEAD")
    writers_beside = any(not step.read_only for step in run.sharing_tree(visit))
    if changed and (visit.accounted_for or writers_beside):
        handoff.risks.append(
            f"Changed by others while the read-only {run.label(visit.step)} worked: {listing(changed)}"
        )
    elif changed:
        visit.hold = run.trouble(Reason.READ_ONLY_BROKEN, "\n".join([listing(changed), *result.notes]))


def on_checked(run: Run, visit: Visit, handoff: Handoff, result: Result) -> None:
    if not (result.check and visit.step.check):
        return
    executed = result.check.executed
    visit.checked, handoff.sources[0].check = True, result.check
    handoff.flags |= {visit.step.check.flag: executed.passed, CHECK_TIMED_OUT: executed.cut_off is not None}
    take_snapshot(visit, handoff, result.snapshot)
    if executed.passed and not visit.step.worktree:
        run.state.passed_tree = result.check.tree
    text = f"Check of {run.label(visit.step)} {executed.outcome} in {executed.seconds:.1f} s"
    kind = "check-passed" if executed.passed else "check-failed"
    run.log(kind, text, visit.step.id, f"tree {result.check.tree[:12]}, log {result.check.log}")


def on_audited(run: Run, late: Visit, result: Result) -> None:
    """Edits made after a completion are charged to that step, and told to the next."""
    if not result.changes:
        return
    late.after = result.snapshot
    run.remember(late)
    text = (
        f"{run.label(late.step)} changed files after completing: {listing([change.path for change in result.changes])}"
    )
    run.log("late-edit", text, late.step.id)
    arrived = (handoff for fork in run.state.forks.values() for handoff in fork.arrivals.values())
    leaving = (visit.outgoing for visit in run.state.visits.values() if visit.outgoing)
    for handoff in (*arrived, *leaving):
        if any(source.visit == late.id for source in handoff.sources):
            handoff.risks.append(text)
    for visit in run.state.visits.values():
        if any(source.visit == late.id for source in visit.incoming.sources):
            visit.accounted_for = True
            if text not in visit.incoming.risks:
                visit.incoming.risks.append(text)
            if visit.phase is Phase.WORKING and (agent := run.agent(visit)) and agent.id != late.agent:
                delivery.send(run, agent, Purpose.NOTICE, visit, f"{text}. Take that into account.")
