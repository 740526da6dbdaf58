"""A step's check: when it runs, what its result sets, and running it again."""

from teamrun.domain.flags import CHECK_TIMED_OUT
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import RunCheck
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Control
from teamrun.domain.run.results import Checked
from teamrun.domain.run.visit import Handoff, Phase, Visit


def is_checked(run: Run, visit: Visit) -> bool:
    check, agent = visit.wanted_check, run.agent(visit)
    if visit.checked or not (check and visit.root):
        return True
    if not agent or delivery.turn_has_ended(run, agent):
        run.log("checking", f"Checking {run.label(visit.step)}: {check.command}", visit.step.id)
        step = visit.step.id
        run.await_command(
            visit, RunCheck(step=step, revision=visit.revision, cycle=visit.cycle, root=visit.root, check=check)
        )
    return False


def on_checked(run: Run, visit: Visit, handoff: Handoff, result: Checked) -> None:
    if not visit.wanted_check:
        return
    executed = result.check.executed
    visit.checked, handoff.sources[0].check = True, result.check
    handoff.flags |= {visit.wanted_check.flag: executed.passed, CHECK_TIMED_OUT: executed.cut_off is not None}
    visit.after = handoff.snapshot = result.snapshot
    if (
        executed.passed
        and not visit.keeps_worktree
        and (visit.agent_step.own_worktree or visit.root == run.state.workspace)
    ):
        run.state.passed_tree = result.check.tree
    text = f"Check of {run.label(visit.step)} {executed.outcome} in {executed.seconds:.1f} s"
    kind = "check-passed" if executed.passed else "check-failed"
    run.log(kind, text, visit.step.id, f"tree {result.check.tree[:12]}, log {result.check.log}")


def repeatable(run: Run) -> list[Visit]:
    return [visit for visit in run.in_phase(Phase.COMPLETED) if visit.stall and visit.check]


def recheck(run: Run, control: Control) -> str:
    visit = pick(run, repeatable(run), control.step, "recheck")
    visit.stall, visit.checked = None, False
    return f"The check of {run.label(visit.step)} runs again."
