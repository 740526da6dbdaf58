"""Verifying that a read-only step changed nothing, and undoing what it did change."""

from teamrun.domain.run.commands import Restore, Result
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Control
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit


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


def restore(run: Run, control: Control) -> None:
    broken = [
        visit for visit in run.in_phase(Phase.COMPLETED) if visit.hold and visit.hold.reason is Reason.READ_ONLY_BROKEN
    ]
    visit = pick(run, broken, control.step, "restore")
    if visit.before and visit.after and not visit.job:
        run.start_job(visit, Restore(before=visit.before, after=visit.after, request=control.id))
    else:
        raise RefusedError(f"{run.label(visit.step)} is being restored already.")
