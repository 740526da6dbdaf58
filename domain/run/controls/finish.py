"""Finish and Cancel."""

from teamrun.domain.landing import SentBack
from teamrun.domain.run import commands as c
from teamrun.domain.run import outcome
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Conclude, Release
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls import watch
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import ending, reopening, sending_back, step_results, transitions, watching
from teamrun.domain.run.results import AnyResult, Concluded, Failed
from teamrun.domain.run.state import Closing, FinishOptions, Outcome, Status
from teamrun.domain.run.status import is_passive, resting_status
from teamrun.domain.run.visit import ROOT, Phase, Visit

FAILED_WORK = "Add --anyway to merge it all the same, or finish it plainly, which keeps the work on its own branch."
_ON_FILES = (
    *(c.Claim, c.Prepare, c.RunCheck, c.CheckBaseline, c.Rewind, c.Restore),
    *(c.CutItem, c.SaveItem, c.UpdateItem, c.CloseItem, c.Verify, c.Land),
)


def at_end(run: Run, end: Visit) -> None:
    state, options = run.state, run.state.finish_options
    if not end.incoming.declined and reopening.reopen(run, end):
        return
    judgement = outcome.of_end(run, end)
    failed = judgement.outcome is Outcome.FAILED
    if watching.keeps_at(run, end):
        return
    if options.request and failed and not options.anyway:
        _give_up(run, f"The files have changed, and the run has now failed, so it was not finished. {judgement.reason}")
    elif options.request or (state.finishes_at_end and not failed):
        state.finishes_at_end = False  # a Finish that fails waits for a person
        _conclude(run, options)


def _give_up(run: Run, why: str) -> None:
    run.reply(run.state.finish_options.request, why, accepted=False)
    run.state.finish_options = FinishOptions()


def drop_overtaken(run: Run) -> None:
    """A Finish that waits for the final check is refused if the run stalls or leaves its end meanwhile."""
    at_an_end = any(visit.is_runs_end and not visit.stall for visit in run.state.visits.values())
    if run.state.finish_options.request and (run.halted or not at_an_end):
        _give_up(
            run, f"The run was not finished: its final check did not get through. See `teamrun show {run.state.run}`."
        )


def finish(run: Run, control: Control) -> str | None:
    state = run.state
    options = FinishOptions(request=control.id, merge=control.merge, into=control.into, anyway=control.anyway)
    if control.once_ended and not state.finish_options.request:
        return _finish_later(run, FinishOptions(merge=control.merge, into=control.into))
    if control.only_at_end and not all(visit.phase is Phase.ENDED for visit in state.visits.values()):
        raise RefusedError(f"The run has not reached an end: it is on {run.whereabouts()}.")
    if reason := why_not(run):
        raise RefusedError(reason)
    judgement = outcome.if_finished(run)
    if judgement.outcome is Outcome.FAILED and control.only_at_end:
        raise RefusedError(f"The run has failed, so only a person can finish it. {judgement.reason}")
    if judgement.outcome is Outcome.FAILED and (control.merge or control.into) and not control.anyway:
        fault = f"has failed. {judgement.reason}" if outcome.of_run(run) else f"is still on {run.whereabouts()}."
        raise RefusedError(f"The run {fault} {FAILED_WORK}")
    if control.id and _may_be_stale(run):
        state.paused, state.finish_options = None, options
        for end in run.in_phase(Phase.ENDED):  # a pull request that could not be opened is given up
            end.stall, end.released = None, True
        ending.look_again(run)
    else:
        _conclude(run, options)
    return None


def _may_be_stale(run: Run) -> bool:
    """Whether a pass must be proved again. In the user's checkout, what has changed since is not the run's work."""
    judgement = outcome.of_run(run)
    return bool(run.state.worktree and judgement and judgement.outcome is Outcome.PASSED)


def _finish_later(run: Run, options: FinishOptions) -> str:
    state, judgement = run.state, outcome.of_run(run)
    state.finishes_at_end, state.finish_options = True, options
    if judgement and judgement.outcome is Outcome.FAILED:
        return f"It has failed, so it is not finished by itself. {judgement.reason}"
    if _may_be_stale(run):
        ending.look_again(run)
    if watch.is_on(run):
        return "It will be finished when its pull request is merged."
    if judgement and not run.halted:
        return f"It is at its end, so it is finished now. `teamrun wait {state.run}` says how that went."
    promise = f"will be finished{' and merged' * bool(options.merge or options.into)} when it reaches an end"
    run.log("control", f"The run {promise}")
    return f"It {promise}."


def why_not(run: Run) -> str | None:
    """Why the run cannot be finished now."""
    state = run.state
    if state.finish_options.request:
        return "The run is being finished: its final files are checked again first."
    if any(visit.command for visit in run.in_phase(Phase.ENDED)):
        return "The run is busy with its pull request. Try again when that is done."
    resting = {Phase.ENDED, Phase.WORKING} if state.over_budget else {Phase.ENDED}
    at_rest = all(visit.stall or visit.phase in resting or is_passive(visit) for visit in state.visits.values())
    finishable = at_rest and resting_status(run) in {Status.AWAITING_FINALIZATION, Status.BLOCKED}
    if not (finishable and state.workspace and state.baseline):
        return f"The run has not reached an end: it is on {run.whereabouts()}. Let it go on, or cancel it."
    return None


def _conclude(run: Run, options: FinishOptions) -> None:
    state, judgement = run.state, outcome.if_finished(run)
    if state.workspace and state.baseline:
        conclude = Conclude(
            workspace=state.workspace,
            worktree=state.worktree,
            baseline=state.baseline,
            passed_tree=judgement.tree,
            may_land=options.anyway or judgement.outcome is not Outcome.FAILED,
            **dict(options),
        )
        state.closing = Closing(status=Status.FINISHED, judgement=judgement, command=run.do(conclude))
        state.unfinished_because, state.finish_options = "", FinishOptions()


def cancel(run: Run, control: Control) -> None:
    """One without an id is from Temporal's own tools."""
    _release(run, Status.CANCELLED, control.id, [], from_outside=not control.id)


def on_concluded(run: Run, command: Conclude, result: AnyResult) -> None:
    if not (run.state.closing and run.state.closing.command == command.key):
        run.reply(command.request, "The run was cancelled meanwhile.", accepted=False)
    elif isinstance(result, Failed):
        run.state.closing, run.state.unfinished_because = None, f"Finish failed. {result.cause}"
        run.log("alert", "Finish failed, and left everything in place", detail=result.cause)
        run.reply(command.request, result.cause, accepted=False)
    elif isinstance(result, Concluded) and result.sent_back:
        _send_back(run, command, result.sent_back)
    elif isinstance(result, Concluded) and result.needs_recheck:
        _check_again_first(run, command)
    else:
        if isinstance(result, Concluded) and (judgement := run.state.closing.judgement):
            run.state.closing.judgement = judgement.unless(result.doubt)
        _release(run, Status.FINISHED, command.request, result.notes)


def _send_back(run: Run, command: Conclude, sent: SentBack) -> None:
    """The run is finished again at its end."""
    state, step = run.state, run.graph.nodes[sent.step]
    state.closing, state.paused, state.finishes_at_end = None, None, True
    state.finish_options = FinishOptions(merge=command.merge, into=command.into)
    run.reply(
        command.request,
        f"{sent.why} So it is not merged yet, and has gone back to {run.label(step)}. "
        f"It is merged when it reaches its end again: `teamrun wait {state.run}`.",
        accepted=False,
    )
    sending_back.to_writer(run, run.in_phase(Phase.ENDED)[0], sent)


def _check_again_first(run: Run, command: Conclude) -> None:
    state, asked = run.state, command.model_dump(include=set(FinishOptions.model_fields), by_alias=False)
    state.closing, state.paused, state.finishes_at_end = None, None, not command.request
    state.finish_options = FinishOptions(**asked | {"rechecked": True})
    run.log("alert", "The files changed as they were committed, so they are checked again")
    ending.look_again(run)


def _release(run: Run, status: Status, request: str | None, notes: list[str], *, from_outside: bool = False) -> None:
    judgement = outcome.of_run(run) and outcome.if_finished(run)
    stop = delivery.close(run, run.state.agents.values())
    for agent in run.state.agents.values():
        delivery.mark_closed(agent)
    run.state.closing = Closing(status=status, command="")  # the release puts the items away too
    open_items = {
        f"{scope.call.step}/{scope.item.id}": (scope.workspace, scope.item.base)
        for scope in run.state.scopes.values()
        if scope.call and scope.workspace and scope.item and scope.item.base
    }
    transitions.abandon(run, ROOT)
    notes = [*notes, *step_results.kept_work(run)]
    is_faulty = status is Status.CANCELLED or bool(judgement and judgement.outcome is Outcome.FAILED)
    release = Release(workspace=None, worktree=None, is_faulty=is_faulty, request=request, open_items=open_items)
    run.state.paused, run.state.closing = (
        None,
        Closing(
            status=status, judgement=judgement, from_outside=from_outside, command="", notes=notes, release=release
        ),
    )
    if under_way := _work_on_files(run):
        run.do(stop.model_copy(update={"commands": under_way}))


def _work_on_files(run: Run) -> list[str]:
    return [key for key, command in run.state.pending.items() if isinstance(command, _ON_FILES)]


def release_when_quiet(run: Run) -> None:
    """What is still under way would make a worktree, start a process or change files behind the release."""
    state = run.state
    if (closing := state.closing) and closing.release and not _work_on_files(run):
        places = {"workspace": state.workspace, "worktree": state.worktree}
        closing.command, closing.release = run.do(closing.release.model_copy(update=places)), None


def on_released(run: Run, command: Release, result: AnyResult) -> None:
    if closing := run.state.closing:
        closing.done = True
        closing.kept = result.notes
        closing.notes += [result.cause] if isinstance(result, Failed) else result.notes
        run.log(closing.status, f"The run is {closing.status}", detail="\n".join(closing.notes))
        run.reply(command.request, " ".join([f"Run {run.state.run} is {closing.status}.", *closing.notes]))
