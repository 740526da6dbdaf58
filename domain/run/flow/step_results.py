"""Which result each step has left. The state holds only the keys of reports; their words are in the store."""

from shlex import quote

from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.visit import ResultReference, Source, StepStatus, Visit
from teamrun.domain.snapshot import Worktree


def _kept(visit: Visit) -> Worktree | None:
    before = visit.before
    return Worktree(path=before.root, branch=before.branch or "HEAD") if before and visit.keeps_worktree else None


def keep(run: Run, visit: Visit, source: Source) -> None:
    check, in_a_copy = source.check, visit.step.works_apart and not visit.keeps_worktree
    measured = check and not (check.advisory or check.executed.cut_off)
    run.state.scopes[visit.scope].results[visit.step.id] = ResultReference(
        visit=visit.id,
        step=visit.step.id,
        status=source.status,
        report=source.report,
        summary="" if source.report else source.summary,
        worktree=_kept(visit),
        check_passed=check.executed.passed if check and measured else None,
        on_the_runs_files=in_a_copy or visit.root == run.state.workspace,
    )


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
