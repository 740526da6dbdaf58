"""A run's outcome: whether the work that it ends on has passed, is unchecked, or has failed."""

from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import demands
from teamrun.domain.run.state import Judgement, Outcome
from teamrun.domain.run.visit import Phase, ResultReference, StepStatus, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import CommandStep, EndNode, TeamStep, WorkStep
from teamrun.domain.team_parts import Check


def _failure(run: Run, result: ResultReference) -> str:
    step = run.graph.nodes.get(result.step)
    who = run.label(step) if step else result.step
    if isinstance(step, TeamStep) and result.status is StepStatus.FAILED:
        return f"step {who} failed ({result.summary.removesuffix('.')})"
    if result.status is not StepStatus.COMPLETED:
        return f"step {who} {'failed' if result.status is StepStatus.FAILED else 'was cancelled'}"
    return f"the {'command' if isinstance(step, CommandStep) else 'last check'} of {who} failed"


def _undone(run: Run) -> list[str]:
    owing = demands.unmet(run, run.state.root).values()
    return [f"{run.label(step)} has not done what was asked of the run" for step in owing]


def failures(run: Run, end: Visit) -> list[str]:
    """Of the run, or of the copy of a team that the end belongs to."""
    scope = run.state.scopes[end.scope]
    found = [*(_failure(run, result) for result in scope.results.values() if result.has_failed), *end.incoming.declined]
    if isinstance(end.step, EndNode) and end.step.failed:
        found.append(f"it reached {run.label(end.step)}, an end that is marked as failed")
    if end.check and not (end.check.executed.passed or end.check.executed.cut_off):
        found.append(f"`{end.check.command}` fails on its final files")
    if end.is_runs_end and not (found or demands.not_yet_sent_back(run, scope)):
        found += [f"step {undone}" for undone in _undone(run)[:1]]
    return found


def final_check(run: Run) -> tuple[Check, WorkStep | TeamStep | None] | None:
    """The check that the final files must pass: the project's, or else the last gating one, with its step."""
    if (check := run.state.project_check) and not check.advisory:
        return check, None
    for result in sorted(run.state.results.values(), key=lambda result: -result.visit):
        step = run.graph.nodes.get(result.step)
        if (
            result.on_the_runs_files
            and isinstance(step, TeamStep)
            and (check := step.merge_check)
            and not check.advisory
        ):
            return check, step
        if (
            result.on_the_runs_files
            and isinstance(step, WorkStep)
            and not (isinstance(step, CommandStep) and run.lists_items(step))  # a list measures no work
            and (check := step.own_check)
            and not check.advisory
        ):
            # One that was cut off or overruled has had its say: the graph or a person chose to go on without it.
            return None if result.check_passed is None else (check, step)
    return None


def has_passed(run: Run, end: Visit, check: Check) -> bool:
    record = run.state.checks.get(check.command)
    return bool(end.after and record and record.passed_tree == end.after.tree)


def _is_all_kept_apart(run: Run, files: Snapshot) -> bool:
    state = run.state
    untouched = state.baseline is not None and files.tree == state.baseline.tree
    return untouched and any(result.worktree for result in state.results.values())


def of_end(run: Run, end: Visit) -> Judgement:
    if failed := failures(run, end):
        text = listing(failed)
        return Judgement(outcome=Outcome.FAILED, reason=f"{text[0].upper()}{text[1:]}.")
    if undone := _undone(run):  # the work has yet to go back for it
        return Judgement(outcome=Outcome.UNCHECKED, reason=f"Step {undone[0]}.")
    if not (final := final_check(run)):
        return Judgement(outcome=Outcome.UNCHECKED, reason="No required check has measured its work.")
    if end.after and has_passed(run, end, final[0]):
        if _is_all_kept_apart(run, end.after):
            return Judgement(outcome=Outcome.UNCHECKED, reason="Its work is in kept worktrees, not in its final files.")
        reason = f"`{final[0].command}` passed on its final files."
        return Judgement(outcome=Outcome.PASSED, reason=reason, tree=end.after.tree)
    why = " They changed each time that it ran." if end.check and end.check.executed.passed else ""
    return Judgement(outcome=Outcome.UNCHECKED, reason=f"`{final[0].command}` has not measured its final files.{why}")


def of_run(run: Run) -> Judgement | None:
    """None until it is at its end."""
    if run.state.closing:
        return run.state.closing.judgement
    return next((of_end(run, end) for end in run.in_phase(Phase.ENDED)), None)


def if_finished(run: Run) -> Judgement:
    short = Judgement(outcome=Outcome.FAILED, reason=f"It was finished short of an end, at {run.whereabouts()}.")
    judgement = of_run(run) or short
    is_undone = not run.state.closing and _undone(run)  # it would never go back for that
    return Judgement(outcome=Outcome.FAILED, reason=judgement.reason) if is_undone else judgement
