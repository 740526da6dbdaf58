"""The check that a run's work must pass before it reaches a branch, and running it."""

import asyncio
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities.confined_git import is_confined
from teamrun.activities.git import trials
from teamrun.activities.git.checkouts import discard_checkout
from teamrun.activities.merging import set_up_and_check
from teamrun.activities.resources import Resources
from teamrun.domain.checks import CheckResult
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import RunCheck
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import State, digest
from teamrun.domain.team import CommandStep, EndNode, WorkStep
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
    """The run's files as they passed, in its workspace."""
    ignored: list[str]
    """Some ignored files that lay beside those."""
    proved_tree: str | None
    """Files that are known to pass by themselves."""
    is_command_step: bool
    """It may publish or deploy, so it is not run again just to learn what its pass was thanks to."""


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
    key, passed = digest(f"{kind!r} {own}"), judgement.tree if judgement else None
    ignored = state.checks[check.command].ignored if check.command in state.checks else []
    proof = resources.documents.find(state.run, CheckResult, key)
    proved = proof.tree if proof else None if ignored else passed
    return Gate(command, key, passed, ignored, proved, isinstance(step, CommandStep))


async def check_commit(resources: Resources, gate: Gate, commit: str | None) -> CheckResult:
    """In a new checkout, so that nothing of another tree counts. A failed set-up is a red result."""
    run, name = gate.check.run, f"{_PREFIX}{uuid.uuid4().hex[:12]}"
    project, settings, workspace = resources.project(run), resources.settings(run), resources.state(run).workspace
    await discard_checkouts(resources, run)
    root = await asyncio.to_thread(trials.check_out_commit, project, run, name, commit, settings.worktree_folder)
    try:
        if not settings.setup and workspace:  # its agents have installed them
            await asyncio.to_thread(trials.copy_dependencies, Path(workspace), root)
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


async def check_aloud(resources: Resources, gate: Gate, commit: str | None, what: str, runs: list[str]) -> CheckResult:
    """`check_commit`, with its start and its end in the timelines of `runs`."""
    resources.tell(runs, "checking", f"Checking {what}: {gate.check.check.command}")
    result = await check_commit(resources, gate, commit)
    executed = result.executed
    text = f"Check of {what} {executed.outcome} in {executed.seconds:.1f} s"
    resources.tell(runs, "check-passed" if executed.passed else "check-failed", text, f"log {result.log}")
    return result
