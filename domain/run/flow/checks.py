"""A step's check: when it runs, what its result sets, trying it on the baseline, and running it again."""

from teamrun.domain.checks import CheckRecord, CheckResult
from teamrun.domain.flags import CHECK_TIMED_OUT
from teamrun.domain.run import outcome
from teamrun.domain.run.agents import consoles, delivery
from teamrun.domain.run.commands import CheckBaseline, RunCheck
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import command_steps
from teamrun.domain.run.results import Checked
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import CommandStep, EndNode

RED_ALREADY = (
    "`{command}` also fails on the files as they were before the run, in a fresh checkout. "
    "So it was red already, or a fresh checkout lacks something that `setup` should install. "
    "That output is in {log}."
)


def is_checked(run: Run, visit: Visit) -> bool:
    check, agent = visit.wanted_check, run.awaited_agent(visit)
    if visit.checked or not (check and visit.root):
        return True
    if not agent or delivery.turn_has_ended(run, agent):
        step, is_command = visit.step, isinstance(visit.step, CommandStep)
        run.log("checking", f"{'Running' if is_command else 'Checking'} {run.label(step)}: {check.command}", step.id)
        command = RunCheck(step=step.id, revision=visit.revision, cycle=visit.cycle, root=visit.root, check=check)
        command.lists = is_command and run.lists_items(step)
        run.await_command(visit, command)
        if run.state.item_around(visit.scope):
            consoles.open_next(run, visit)
    return False


def note(run: Run, visit: Visit, subject: str, result: CheckResult) -> None:
    executed = result.executed
    record = run.state.checks.setdefault(result.command, CheckRecord())
    if not run.state.item_around(visit.scope):  # an item's check has its own variables, and proves nothing of the run
        record.take(result)
    what = subject if isinstance(visit.step, CommandStep) else f"Check of {subject}"
    text = f"{what} {executed.outcome} in {executed.seconds:.1f} s"
    kind = "check-passed" if executed.passed else "check-failed"
    run.log(kind, text, visit.step.id, f"tree {result.tree[:12]}, log {result.log}")


def on_checked(run: Run, visit: Visit, result: Checked) -> None:
    if (check := visit.wanted_check) and (handoff := visit.outgoing):
        executed = result.check.executed
        visit.checked, handoff.sources[0].check = True, result.check
        handoff.flags |= {check.flag: executed.passed, CHECK_TIMED_OUT: executed.cut_off is not None}
        visit.after = handoff.snapshot = result.snapshot
        note(run, visit, run.label(visit.step), result.check)
        if isinstance(visit.step, CommandStep):
            command_steps.on_ran(run, visit, result)


def _tell(run: Run, visit: Visit, text: str) -> None:
    """Both the next agent and the person."""
    run.log("alert", text, visit.step.id)
    if visit.outgoing:
        visit.outgoing.risks.append(text)


def try_baseline(run: Run, visit: Visit, command: RunCheck, result: CheckResult) -> None:
    """The first time that a gating check is red, it is tried on the files that the run began with."""
    record, baseline = run.state.checks[result.command], run.state.baseline
    if not (result.is_red and baseline) or record.tried_on_baseline:
        return
    if isinstance(visit.step, CommandStep) and not run.is_project_check(result.command):
        return  # it may publish or deploy, which must never be done with the old files
    record.tried_on_baseline = True
    if result.tree == baseline.tree:
        _tell(run, visit, f"No file has changed since the run began, so `{result.command}` was red already.")
        return
    run.log("checking", f"Trying the check on the files from before the run: {result.command}", visit.step.id)
    run.await_command(visit, CheckBaseline(check=command, baseline=baseline))


def on_baseline_checked(run: Run, visit: Visit, result: CheckResult) -> None:
    if result.is_red:
        _tell(run, visit, RED_ALREADY.format(command=result.command, log=result.log))
    else:
        run.log("checking", f"On the files from before the run, the check {result.executed.outcome}", visit.step.id)


def is_unmeasured(run: Run) -> bool:
    """It rests at its end, unchecked for want of a pass of the check that it has."""
    ends = [] if run.state.closing else run.in_phase(Phase.ENDED)
    if not (ends and (final := outcome.final_check(run))):
        return False
    return not (outcome.failures(run, ends[0]) or outcome.has_passed(run, ends[0], final[0]))


def _can_repeat(run: Run, visit: Visit) -> bool:
    if visit.phase is not Phase.ENDED:
        return bool(visit.stall and visit.check and (visit.wanted_check or visit.is_runs_end))
    return bool((visit.check and not visit.check.executed.passed) or is_unmeasured(run))


def repeatable(run: Run) -> list[Visit]:
    """Those that are stalled after their check, and an end whose final check is red or has not measured the files."""
    return [visit for visit in run.state.visits.values() if not visit.command and _can_repeat(run, visit)]


def recheck(run: Run, control: Control) -> str:
    return repeat(run, pick(run, repeatable(run), control.step, "recheck"))


def repeat(run: Run, visit: Visit) -> str:
    visit.stall, visit.checked = None, False
    if isinstance(visit.step, EndNode):
        visit.phase, visit.outgoing, visit.after, visit.inspected = Phase.PREPARING, None, None, False
        return "The check of the final files runs again."
    return f"The {'command' if isinstance(visit.step, CommandStep) else 'check'} of {run.label(visit.step)} runs again."
