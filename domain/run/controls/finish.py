"""Finish and Cancel."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Conclude, Publish, Release, Result
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import step_results, transitions
from teamrun.domain.run.state import Closing, Status
from teamrun.domain.run.view import resting_status
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import OnEnd


def at_end(run: Run, end: Visit) -> None:
    state = run.state
    if state.team.on_end is OnEnd.PR and state.workspace and not end.released:
        run.start_job(end, Publish(workspace=state.workspace))
    elif state.finishes_at_end and len(state.visits) == 1:
        state.finishes_at_end = False  # a Finish that fails waits for a person
        _conclude(run, None)


def finish(run: Run, control: Control) -> str | None:
    state = run.state
    if control.once_ended:
        state.finishes_at_end = True
        if run.in_phase(Phase.ENDED) and not run.halted:
            return f"It is at its end, so it is finished now. `teamrun wait {state.run}` says how that went."
        run.log("control", "The run will be finished when it reaches an end")
        return "It will be finished when it reaches an end."
    if control.only_at_end and not all(visit.phase is Phase.ENDED for visit in state.visits.values()):
        raise RefusedError(f"The run has not reached an end: it is on {run.whereabouts()}.")
    if any(visit.job for visit in run.in_phase(Phase.ENDED)):
        raise RefusedError("The run's pull request is being opened. Try again when that is done.")
    resting = {Phase.ENDED, Phase.WORKING} if state.over_budget else {Phase.ENDED}
    at_rest = all(visit.hold or visit.phase in resting for visit in state.visits.values())
    finishable = at_rest and resting_status(run) in {Status.AWAITING_FINALIZATION, Status.BLOCKED}
    if not (finishable and state.workspace and state.baseline):
        raise RefusedError(f"The run has not reached an end: it is on {run.whereabouts()}. Let it go on, or cancel it.")
    _conclude(run, control.id)
    return None


def _conclude(run: Run, request: str | None) -> None:
    state = run.state
    if state.workspace and state.baseline:
        conclude = Conclude(
            workspace=state.workspace,
            worktree=state.worktree,
            baseline=state.baseline,
            passed_tree=state.passed_tree,
            request=request,
        )
        state.closing, state.unfinished_because = Closing(status=Status.FINISHED, job=run.do(conclude)), ""


def cancel(run: Run, control: Control) -> None:
    _release(run, Status.CANCELLED, control.id, [])


def on_concluded(run: Run, command: Conclude, result: Result) -> None:
    if not (run.state.closing and run.state.closing.job == command.key):
        run.reply(command.request, "The run was cancelled meanwhile.", accepted=False)
    elif result.failure:
        run.state.closing, run.state.unfinished_because = None, f"Finish failed. {result.failure}"
        run.log("alert", "Finish failed, and left everything in place", detail=result.failure)
        run.reply(command.request, result.failure, accepted=False)
    else:
        _release(run, Status.FINISHED, command.request, result.notes)


def _release(run: Run, status: Status, request: str | None, notes: list[str]) -> None:
    for agent in run.state.agents.values():
        delivery.mark_closed(agent)
    transitions.abandon_all(run)
    notes = [*notes, *step_results.kept_work(run)]
    job = run.do(Release(workspace=run.state.workspace, worktree=run.state.worktree, request=request))
    run.state.paused, run.state.closing = None, Closing(status=status, job=job, notes=notes)


def on_released(run: Run, command: Release, result: Result) -> None:
    if closing := run.state.closing:
        closing.done = True
        closing.kept = result.notes
        closing.notes += [*result.notes, *filter(None, [result.failure])]
        run.log(closing.status, f"The run is {closing.status}", detail="\n".join(closing.notes))
        run.reply(command.request, " ".join([f"Run {run.state.run} is {closing.status}.", *closing.notes]))
