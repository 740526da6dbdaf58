"""Which result each step has left. The state holds only the keys of reports; their words are in the store."""

from shlex import quote

from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.visit import ResultReference, Source, StepStatus, Visit
from teamrun.domain.snapshot import Worktree
from teamrun.domain.team import AgentStep, TeamStep


def _kept(visit: Visit) -> Worktree | None:
    before = visit.before
    return Worktree(path=before.root, branch=before.branch or "HEAD") if before and visit.keeps_worktree else None


def keep(run: Run, visit: Visit, source: Source) -> None:
    check, in_a_copy = source.check, visit.step.works_apart and not visit.keeps_worktree
    root = visit.root or (visit.checkpoint and visit.checkpoint.root)
    measured = check and not (check.advisory or check.executed.cut_off)
    run.state.scopes[visit.scope].results[visit.step.id] = ResultReference(
        visit=visit.id,
        step=visit.step.id,
        status=source.status,
        report=source.report,
        summary="" if source.report and not isinstance(visit.step, TeamStep) else source.summary,
        worktree=_kept(visit),
        check_passed=check.executed.passed if check and measured else None,
        log=check.log if check and check.executed.passed and source.is_command else None,
        on_the_runs_files=in_a_copy or root == run.state.workspace,
        heard=visit.heard,
    )
    _note_writer(run, visit)


def _note_writer(run: Run, visit: Visit) -> None:
    scope, before, after = run.state.item_around(visit.scope), visit.before, visit.after
    if not (scope and scope.call and scope.item and isinstance(visit.step, AgentStep)) or scope.item.is_reviewed:
        return
    if visit.step.read_only:
        scope.item.is_reviewed = scope.item.writer is not None
    elif before and after and before.root == scope.workspace and before.tree != after.tree:
        place = scope.call.place
        scope.item.writer = place + visit.step.id.removeprefix(place).partition("/")[0]


def earlier_than(run: Run, visit: Visit) -> list[ResultReference]:
    """The results that a visit may be told of: never those of its parallel siblings, however soon they finish."""
    results = run.state.inherited(visit.scope, lambda scope: scope.results)
    return [result for result in results.values() if result.visit < visit.id]


def setbacks(run: Run) -> str:
    results = (result for result in run.state.results.values() if result.status is not StepStatus.COMPLETED)
    named = [f"{step.title} ({result.status})" for result in results if (step := run.graph.nodes.get(result.step))]
    return f"Not done: {listing(named)}." if named else ""


def kept_work(run: Run) -> list[str]:
    notes = (
        f"The work of {run.label(visit.step)} is kept in {kept.path}, on the branch {kept.branch}. It is not merged: "
        f"commit it there, then run `git merge {quote(kept.branch)}`."
        for visit in run.state.left
        if (kept := _kept(visit))
    )
    return list(dict.fromkeys(notes))
