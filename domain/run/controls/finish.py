"""Finish and Cancel."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Conclude, Publish, Release
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import step_results, transitions
from teamrun.domain.run.results import AnyResult, Failed
from teamrun.domain.run.state import Closing, Status
from teamrun.domain.run.status import resting_status
from teamrun.domain.run.visit import ROOT, Phase, Visit
from teamrun.domain.team import OnEnd


def at_end(run: Run, end: Visit) -> None:
    state = run.state
    if state.team.on_end is OnEnd.PR and state.workspace and not end.released:
        run.await_command(end, Publish(workspace=state.workspace))
    elif state.finishes_at_end and len(state.visits) == 1:
        state.finishes_at_end = False  # a Finish that fails waits for a person
        _conclude(run, None, merge=state.merges_at_end)


def finish(run: Run, control: Control) -> str | None:
    state = run.state
    if control.once_ended:
        state.finishes_at_end, state.merges_at_end = True, control.merge
        if run.in_phase(Phase.ENDED) and not run.halted:
            return f"It is at its end, so it is finished now. `teamrun wait {state.run}` says how that went."
        run.log("control", "The run will be finished when it reaches an end")
        return "It will be finished when it reaches an end."
    if control.only_at_end and not all(visit.phase is Phase.ENDED for visit in state.visits.values()):
        raise RefusedError(f"The run has not reached an end: it is on {run.whereabouts()}.")
    if reason := why_not(run):
        raise RefusedError(reason)
    _conclude(run, control.id, merge=control.merge, into=control.into)
    return None


def why_not(run: Run) -> str | None:
    """Why the run cannot be finished now."""
    state = run.state
    if any(visit.command for visit in run.in_phase(Phase.ENDED)):
        return "The run's pull request is being opened. Try again when that is done."
    resting = {Phase.ENDED, Phase.WORKING} if state.over_budget else {Phase.ENDED}
    at_rest = all(visit.stall or visit.phase in resting for visit in state.visits.values())
    finishable = at_rest and resting_status(run) in {Status.AWAITING_FINALIZATION, Status.BLOCKED}
    if not (finishable and state.workspace and state.baseline):
        return f"The run has not reached an end: it is on {run.whereabouts()}. Let it go on, or cancel it."
    return None


def _conclude(run: Run, request: str | None, *, merge: bool, into: str | None = None) -> None:
    state = run.state
    if state.workspace and state.baseline:
        conclude = Conclude(
            workspace=state.workspace,
            worktree=state.worktree,
            baseline=state.baseline,
            passed_tree=state.passed_tree,
            merge=merge,
            into=into,
            request=request,
        )
        state.closing, state.unfinished_because = Closing(status=Status.FINISHED, command=run.do(conclude)), ""


def cancel(run: Run, control: Control) -> None:
    _release(run, Status.CANCELLED, control.id, [])


def on_concluded(run: Run, command: Conclude, result: AnyResult) -> None:
    if not (run.state.closing and run.state.closing.command == command.key):
        run.reply(command.request, "The run was cancelled meanwhile.", accepted=False)
    elif isinstance(result, Failed):
        run.state.closing, run.state.unfinished_because = None, f"Finish failed. {result.cause}"
        run.log("alert", "Finish failed, and left everything in place", detail=result.cause)
        run.reply(command.request, result.cause, accepted=False)
    else:
        _release(run, Status.FINISHED, command.request, result.notes)


def _release(run: Run, status: Status, request: str | None, notes: list[str]) -> None:
    for agent in run.state.agents.values():
        delivery.mark_closed(agent)
    transitions.abandon(run, ROOT)
    notes = [*notes, *step_results.kept_work(run)]
    command = run.do(Release(workspace=run.state.workspace, worktree=run.state.worktree, request=request))
    run.state.paused, run.state.closing = None, Closing(status=status, command=command, notes=notes)


def on_released(run: Run, command: Release, result: AnyResult) -> None:
    if closing := run.state.closing:
        closing.done = True
        closing.kept = result.notes
        closing.notes += [result.cause] if isinstance(result, Failed) else result.notes
        run.log(closing.status, f"The run is {closing.status}", detail="\n".join(closing.notes))
        run.reply(command.request, " ".join([f"Run {run.state.run} is {closing.status}.", *closing.notes]))
