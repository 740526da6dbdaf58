"""Verifying that a read-only step changed nothing, and undoing what it did change."""

from teamrun.domain.run.commands import Restore
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Control
from teamrun.domain.run.results import Inspected
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit


def on_inspected(run: Run, visit: Visit, handoff: Handoff, result: Inspected) -> None:
    visit.inspected, findings = True, result.findings
    enforced = result.enforced and not visit.step.works_apart  # where there is no layer, it may write to its own copy
    visit.changed_nothing = enforced and not visit.accounted_for
    if findings.untracked and not enforced:
        handoff.risks.append(
            f"New untracked files after the read-only {run.label(visit.step)}: {listing(findings.untracked)}"
        )
    changed = [f"{change.status} {change.path}" for change in findings.tracked]
    if enforced:
        changed += [f"A {path}" for path in findings.untracked]
    if findings.head_moved:
        changed.append("HEAD")
    writers_beside = any(not step.read_only for step in run.sharing_tree(visit))
    if changed and (enforced or visit.accounted_for or writers_beside):
        handoff.risks.append(
            f"Changed by others while the read-only {run.label(visit.step)} worked: {listing(changed)}"
        )
    elif changed:
        visit.stall = run.stall(Reason.READ_ONLY_BROKEN, "\n".join([listing(changed), result.patch]).strip())


def broken(run: Run) -> list[Visit]:
    return [
        each for each in run.in_phase(Phase.COMPLETED) if each.stall and each.stall.reason is Reason.READ_ONLY_BROKEN
    ]


def restore(run: Run, control: Control) -> None:
    visit = pick(run, broken(run), control.step, "restore")
    if visit.before and visit.after and not visit.command:
        run.await_command(visit, Restore(before=visit.before, after=visit.after, request=control.id))
    else:
        raise RefusedError(f"{run.label(visit.step)} is being restored already.")


def on_restored(run: Run, visit: Visit, handoff: Handoff) -> None:
    visit.stall, run.state.can_undo = None, True
    handoff.risks.append(
        f"The read-only {run.label(visit.step)} changed the repository. That was undone after its report."
    )
