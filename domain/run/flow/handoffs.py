"""From a completion to the hand-off. The gates come in this order, and each either holds the visit or lets it by."""

from teamrun.domain.flags import NEEDS_INPUT, describe
from teamrun.domain.run.commands import Inspect, Measure
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import calls, checks, questions, step_results, transitions
from teamrun.domain.run.flow.expected_flags import cut_off, is_sent_back, ways_out
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.visit import Handoff, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import CommandStep, JoinNode, TeamStep, WaitStep, WorkStep
from teamrun.domain.team_parts import HandoffMode

WORKSPACE_GONE = "The step's workspace no longer exists, so its changes are not known."


def proceed(run: Run, visit: Visit, handoff: Handoff) -> None:
    if isinstance(visit.step, WorkStep) and not (_verified(run, visit) and checks.is_checked(run, visit)):
        return
    if isinstance(visit.step, TeamStep) and (stall := calls.held_by_failure(run, visit, handoff)):
        visit.stall = stall
        return
    ahead = [visit.target] if visit.target else ways_out(run, visit, handoff.flags)
    waits = len(ahead) == 1 and isinstance(run.graph.nodes[ahead[0]], WaitStep) and not run.state.group_of(visit.scope)
    manual = (
        visit.agent and (run.state.handoff or visit.agent_step.handoff) is HandoffMode.MANUAL and not visit.released
    )
    if not ahead and visit.check and cut_off(visit, handoff.flags):
        visit.stall = run.stall(Reason.CHECK_CUT_OFF, f"`{visit.check.command}` was {visit.check.executed.outcome}.")
    elif handoff.flags.get(NEEDS_INPUT) is True and not waits:
        questions.ask(run, visit)
    elif not ahead:
        visit.stall = _dead_end(run, visit, handoff)
    elif visit.step.id in handoff.joins and not visit.released:
        visit.stall = run.stall(Reason.NO_ROUTE, "The flags lead round a circle of joins, where nothing changes them.")
    elif manual:
        visit.stall = run.stall(Reason.MANUAL_HANDOFF, transitions.summarize(handoff))
    else:
        _hand_off(run, visit, handoff, ahead)


def _dead_end(run: Run, visit: Visit, handoff: Handoff) -> Stall:
    if visit.check and is_sent_back(run, visit, handoff.flags):
        return run.stall(
            Reason.COMMAND_FAILED if isinstance(visit.step, CommandStep) else Reason.CHECK_FAILED,
            "\n".join([f"`{visit.check.command}` failed. Its log is {visit.check.log}.", *handoff.risks]),
        )
    if handoff.has_failure and not visit.overruled:
        return run.stall(Reason.NO_ROUTE, f"No connection sends failed work back.\n{transitions.summarize(handoff)}")
    return run.stall(Reason.NO_ROUTE, f"The flags are: {describe(handoff.flags) or 'none'}.")


def _hand_off(run: Run, visit: Visit, handoff: Handoff, ahead: list[str]) -> None:
    if handoff.flags.pop(NEEDS_INPUT, None) is True:
        handoff.asked_by = visit.id
    handoff.joins = sorted({*handoff.joins, visit.step.id}) if isinstance(visit.step, JoinNode) else []
    if visit.completed_again:  # the next step then looks at the workspace, and at who else works there
        handoff.snapshot = None
    if isinstance(visit.step, WorkStep):
        step_results.keep(run, visit, handoff.sources[0])
    transitions.leave(run, visit)
    if visit.after:
        transitions.note_files(run, visit.after)
    transitions.go(run, visit.scope, visit.step.id, ahead, handoff)


def _verified(run: Run, visit: Visit) -> bool:
    before, after = visit.before, visit.after
    if visit.inspected or not before:
        return True
    if not after:
        run.await_command(visit, Measure(root=visit.root or before.root))
    elif visit.agent_step.read_only and after.root == before.root and after.differs_from(before):
        run.await_command(visit, Inspect(before=before, after=after))
    return visit.command is None


def on_measured(visit: Visit, handoff: Handoff, snapshot: Snapshot | None) -> None:
    visit.after = handoff.snapshot = snapshot
    if not snapshot:
        visit.inspected = True
        handoff.risks.append(WORKSPACE_GONE)
