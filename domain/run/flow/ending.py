"""Reaching an end: the final files are measured, and checked unless the check has passed on them already."""

from teamrun.domain.run import outcome
from teamrun.domain.run.commands import Measure, RunCheck
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import checks, reopening
from teamrun.domain.run.results import Checked
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Outcome
from teamrun.domain.run.visit import Handoff, Phase, Source, Visit


def reach(run: Run, end: Visit) -> None:
    if not end.incoming.declined and reopening.reopen(run, end):
        return
    final, workspace = outcome.final_check(run), run.state.workspace
    if final and workspace and not (end.checked or outcome.failures(run, end)):
        handed = end.incoming.snapshot
        end.after = end.after or (handed if handed and handed.root == workspace else None)
        if not (end.after or end.inspected):
            run.await_command(end, Measure(root=workspace))
            return
        check, step = final
        if end.after and not outcome.has_passed(run, end, check):
            run.log("checking", f"Checking the final files: {check.command}", end.step.id)
            where = {"step": step.id if step else end.step.id, "revision": run.state.revision, "root": workspace}
            run.await_command(end, RunCheck(**where, cycle=0, check=check))
            return
    end.phase, judgement = Phase.ENDED, outcome.of_end(run, end)
    if (
        news := f"{end.id} {judgement.reason}"
    ) != run.state.announced_end:  # another look that finds the same is no news
        run.state.announced_end, run.state.unfinished_because = news, ""
        run.log(
            "ended" if judgement.outcome is not Outcome.FAILED else "failed",
            f"The run has reached its end: {judgement.outcome}",
            end.step.id,
            judgement.reason,
        )


def on_checked(run: Run, end: Visit, result: Checked) -> None:
    """A pass during which the files changed proves nothing yet, so the check runs once more."""
    executed, again = result.check.executed, end.check is not None
    source = Source(visit=end.id, step=end.step.id, role="Final check", summary="", check=result.check)
    end.outgoing, end.after = Handoff(sources=[source]), result.snapshot
    end.checked = again or not executed.passed
    checks.note(run, end, "the final files", result.check)
    run.remember(end.model_copy(deep=True, update={"phase": Phase.LEFT}))  # so that it is listed after the steps
    if executed.cut_off:
        end.stall = run.stall(Reason.FINAL_CHECK_CUT_OFF, f"`{result.check.command}` was {executed.outcome}.")


def look_again(run: Run) -> None:
    """The files may have changed since the run came to its end, and with them its outcome."""
    for end in [visit for visit in run.state.visits.values() if visit.is_runs_end]:
        if not (end.command or end.stall or run.state.closing):
            end.phase, end.after, end.outgoing, end.incoming.snapshot = Phase.PREPARING, None, None, None
            end.checked = end.inspected = False
