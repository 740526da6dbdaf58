"""The check that a run's work must pass before it reaches a branch, and running it."""

import asyncio
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import run_check
from teamrun.activities.confined_git import is_confined
from teamrun.activities.git import trials
from teamrun.activities.git.checkouts import discard_checkout
from teamrun.activities.merging import set_up_and_check
from teamrun.activities.resources import Resources
from teamrun.activities.trails import trail_of
from teamrun.domain.checks import CheckResult
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import RunCheck
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import State, digest
from teamrun.domain.team import EndNode, WorkStep
from teamrun.host import client as host
from teamrun.host import messages

_PREFIX = "merged-"
_SCRATCH = re.compile(f"{_PREFIX}[0-9a-f]{{12}}")


@dataclass(frozen=True)
class Gate:
    check: RunCheck
    kind: str
    """The same for runs whose checks may stand for each other: in command, variables, set-up and sandbox."""
    passed_tree: str | None


def gate_of(resources: Resources, state: State) -> Gate | None:
    run = Run(state, datetime.now(UTC))
    if not (final := outcome.final_check(run)):
        return None
    check, step = final
    settings, judgement = resources.settings(state.run), outcome.of_run(run)
    name = step.id if step else run.graph.of_kind(EndNode)[0].id
    kind = (
        check,
        step.env if isinstance(step, WorkStep) else None,
        state.inputs,
        settings.setup,
        settings.sandbox,
        is_confined(resources, state.run),
    )
    command = RunCheck(run=state.run, step=name, revision=state.revision, cycle=0, root="", check=check)
    own = state.run if "TEAMRUN_RUN" in check.command else ""
    return Gate(command, digest(f"{kind!r} {own}"), judgement.tree if judgement else None)


async def check_commit(resources: Resources, gate: Gate, commit: str | None) -> CheckResult:
    """In a new checkout, so that nothing of another tree counts. A failed set-up is a red result."""
    run, name = gate.check.run, f"{_PREFIX}{uuid.uuid4().hex[:12]}"
    project, settings, worktree = resources.project(run), resources.settings(run), resources.state(run).worktree
    await discard_checkouts(resources, run)
    root = await asyncio.to_thread(trials.check_out_commit, project, run, name, commit, settings.worktree_folder)
    try:
        if not settings.setup and worktree:  # its agents have installed them
            await asyncio.to_thread(trials.copy_dependencies, Path(worktree.path), root)
        return await set_up_and_check(resources, gate.check.model_copy(update={"key": name, "root": str(root)}))
    finally:
        resources.workspaces.free_ports(str(root))
        await asyncio.to_thread(discard_checkout, project, run, name)


async def discard_checkouts(resources: Resources, run: str) -> None:
    """Those that a killed service has left, with the commands that still run in them."""
    project = resources.project(run)
    for name in filter(_SCRATCH.fullmatch, await asyncio.to_thread(trials.checkouts_named, project, run, _PREFIX)):
        for key in (name, f"{name}-set-up"):
            await host.call(messages.Abandon(run=run, key=key))
        await asyncio.to_thread(discard_checkout, project, run, name)


def _unmeasured(resources: Resources, state: State, root: Path, gate: Gate) -> str | None:
    """The tree, if there is work to commit in it and the check has not passed on it."""
    now = git.snapshot(root)
    trail = trail_of(resources, state, now)
    is_due = now.tree != gate.passed_tree and now.branch == trail.branch
    return now.tree if is_due and git.has_uncommitted_work(root, trail, now) else None


async def require_pass_in_place(resources: Resources, state: State, root: Path) -> None:
    """For work in the user's checkout, where other work may have landed since its check."""
    if not (gate := gate_of(resources, state)):
        return
    if tree := await asyncio.to_thread(_unmeasured, resources, state, root, gate):
        where = {"key": f"commit-{state.counter}-{tree[:12]}", "root": str(root)}
        result = (await run_check(resources, gate.check.model_copy(update=where))).check
        if not result.executed.passed:
            raise TeamrunError(
                f"The files in {root} have changed since the run's check, and `{result.command}` "
                f"{result.executed.outcome} on them (log: {result.log}). Nothing was committed. "
                f"Mend that and run `teamrun merge {state.run}`, or add --anyway."
            )
