"""Proving a pass for a commit that goes through no merge queue.

A check in a workspace also measures what no commit holds: a person's uncommitted edits, and ignored files.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import run_check
from teamrun.activities.gates import Gate, check_aloud, gate_of
from teamrun.activities.git import merges, trials
from teamrun.activities.git.commits import trial_commit
from teamrun.activities.git.text import some_of
from teamrun.activities.resources import Resources
from teamrun.activities.trails import trail_of
from teamrun.domain.checks import CheckResult
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.state import State

_PASSED_WITH_MORE = "The check passed beside uncommitted or ignored changes that the commit does not hold"
"""A pull request shows it, so it names no file of the user's."""
NOT_REPEATED = f"{_PASSED_WITH_MORE}. It is a command step, so it was not run again. The project's check would be."


@dataclass(frozen=True)
class Refusing:
    """For a commit that is red, on a base that is not."""

    base: str | None
    command: str
    """Of teamrun's: the one that tries again."""


async def _doubt(resources: Resources, gate: Gate, commit: str, lacking: list[str], refusing: Refusing | None) -> str:
    """Why the pass does not hold for the commit, which lacks something of those files. Empty if it does."""
    run = gate.check.run
    tree = await asyncio.to_thread(merges.tree_of, resources.project(run), commit)
    if not lacking or tree == gate.proved_tree:
        return ""
    named = f"The check passed beside changes that the commit does not hold: {some_of(lacking)}"
    resources.tell([run], "checking", named)
    if gate.is_command_step:
        return NOT_REPEATED
    try:
        result = await check_aloud(resources, gate, commit, "the commit by itself", [run])
        if result.executed.passed:
            resources.documents.put(run, result.model_copy(update={"tree": tree}), gate.kind)
            return ""
        base = refusing and await check_aloud(resources, gate, refusing.base, "the commit before it", [run])
    except TeamrunError as error:
        resources.tell([run], "alert", "The commit could not be checked by itself", str(error))
        return f"{_PASSED_WITH_MORE}, and could not be run without them."
    red = f"Without them, in a fresh checkout, `{result.command}` {result.executed.outcome}"
    if not (refusing and base):
        return f"{_PASSED_WITH_MORE}. {red}."
    if not base.executed.passed:
        return f"{_PASSED_WITH_MORE}. {red}, also without the run's work. It may lack what `setup` should install."
    raise TeamrunError(
        f"{named}. {red} (log: {result.log}). Nothing has landed. Commit what the work needs, or take it out of "
        f".gitignore. Then run `teamrun {refusing.command} {run}`, or add --anyway."
    )


async def doubt_about_commit(resources: Resources, state: State, commit: str | None, refusing: Refusing | None) -> str:
    """Of a run that has passed: why that does not hold for the commit. Empty if it does."""
    if not (commit and (gate := gate_of(resources, state)) and gate.passed_tree):
        return ""
    lacking = await asyncio.to_thread(trials.differences, resources.project(state.run), commit, gate.passed_tree)
    return await _doubt(resources, gate, commit, [*lacking, *gate.ignored], refusing)


async def _require_pass_in_place(resources: Resources, state: State, gate: Gate, root: Path, tree: str) -> CheckResult:
    where = {"key": f"commit-{state.counter}-{tree[:12]}", "root": str(root)}
    result = (await run_check(resources, gate.check.model_copy(update=where))).check
    if not result.executed.passed:
        raise TeamrunError(
            f"The files in {root} have changed since the run's check, and `{result.command}` "
            f"{result.executed.outcome} on them (log: {result.log}). Nothing was committed. "
            f"Mend that and run `teamrun merge {state.run}`, or add --anyway."
        )
    return result


async def doubt_in_checkout(resources: Resources, state: State, root: Path, *, anyway: bool) -> str:
    """Before a commit in the user's checkout, where other work may have landed since the check. Raises if it is red."""
    if not (gate := gate_of(resources, state)):
        return ""
    now = await asyncio.to_thread(git.snapshot, root)
    trail = await asyncio.to_thread(trail_of, resources, state, now)
    if now.branch != trail.branch:  # the commit will be refused
        return ""
    has_changed = now.tree != gate.passed_tree
    if not (commit := await asyncio.to_thread(trial_commit, root, trail, now)):
        is_committed = now.head != trail.baseline.head and not has_changed
        return await doubt_about_commit(resources, state, now.head if is_committed else None, None)
    lacking = [*await asyncio.to_thread(trials.differences, root, commit, now.tree), *gate.ignored]
    if anyway:
        return "It was committed with --anyway, as other files than its check had passed on" * bool(
            lacking or has_changed
        )
    refusing = Refusing(now.head, "merge")
    if has_changed and not lacking:
        ignored = (await _require_pass_in_place(resources, state, gate, root, now.tree)).ignored
        return await _doubt(resources, gate, commit, ignored, refusing)
    if (doubt := await _doubt(resources, gate, commit, lacking, refusing)) and has_changed:
        await _require_pass_in_place(resources, state, gate, root, now.tree)
    return doubt
