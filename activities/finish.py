"""What Finish and Cancel do on the machine."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import environment, secrets
from teamrun.activities.consoles import sweep_placeholders
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.errors import TeamrunError
from teamrun.domain.masking import mask
from teamrun.domain.run.commands import Conclude, Release
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import Done
from teamrun.domain.run.visit import ROOT, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.text import printable, shorten
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.store import environments

SUBJECT_LENGTH = 72


def changed_by_steps(visits: Sequence[Visit], now: Snapshot) -> set[str]:
    """While a run waits, a person or another run may work in the same tree. That is not this run's to commit."""
    spans: list[tuple[Snapshot, Snapshot]] = []
    starts = [(visit, visit.before) for visit in visits if visit.before and not visit.step.works_apart]
    for number, (visit, before) in enumerate(starts, 1):
        after = visit.after or (starts[number][1] if number < len(starts) and visit.scope == ROOT else now)
        spans.append((spans.pop()[0] if spans and spans[-1][1].tree == before.tree else before, after))
    return {change.path for span in spans for change in git.changes(Path(now.root), *span)}


def commit_message(resources: Resources, run: str) -> str:
    team = resources.plan(run, 0).team.name
    subject = shorten(printable(resources.inputs(run).task).strip().partition("\n")[0] or team, SUBJECT_LENGTH)
    return f"{subject}\n\nMade by the team {team} in teamrun run {run}."


async def _commit(resources: Resources, command: Conclude, now: Snapshot) -> list[str]:
    workspace, only = Path(command.workspace), None
    if workspace == resources.project(command.run):
        only = await asyncio.to_thread(changed_by_steps, resources.runs.visits(command.run), now)
    message = commit_message(resources, command.run)
    env = environment(resources, command.run, None, workspace)
    committed = await asyncio.to_thread(git.commit_run, workspace, command.baseline, message, env, only)
    notes = [
        f"Committed {committed.commit[:12]}: {listing(committed.files)}." if committed.commit else "Nothing to commit."
    ]
    return notes + left_out(committed)


def left_out(committed: git.Committed) -> list[str]:
    notes = []
    if committed.left_dirty:
        notes.append(f"Left uncommitted, as they were dirty before the run: {listing(committed.left_dirty)}.")
    if committed.left_to_others:
        notes.append(f"Left uncommitted, as no step of this run changed them: {listing(committed.left_to_others)}.")
    return notes


@command_activity
async def conclude(resources: Resources, command: Conclude) -> Done:
    try:
        return Done(notes=await _conclude(resources, command))
    except git.GitError as error:  # it may quote a hook's output
        raise git.GitError(mask(str(error), secrets(resources, command.run))) from None


async def _conclude(resources: Resources, command: Conclude) -> list[str]:
    workspace, project, notes = Path(command.workspace), resources.project(command.run), []
    auto_commit = resources.settings(command.run).auto_commit
    try:
        snapshot = await asyncio.to_thread(git.snapshot, workspace)
    except git.WorkspaceMissingError:
        notes.append(f"The workspace {workspace} is gone.")
    else:
        if command.passed_tree not in {None, snapshot.tree}:
            notes.append("The tree has changed since the last passing check.")
        notes += await _commit(resources, command, snapshot) if auto_commit else []
    if auto_commit and command.worktree:
        env = environment(resources, command.run, None, project)
        if await asyncio.to_thread(git.merge_worktree, project, command.worktree, env):
            notes.append(f"Merged {command.worktree.branch}.")
    return notes


def _tidy(project: Path, command: Release) -> list[str]:
    if not project.is_dir():
        return []
    notes = git.remove_checkouts(project, command.run)
    kept = (
        git.remove_worktree(project, command.worktree, Path(command.worktree.path).name) if command.worktree else None
    )
    return [*notes, kept] if kept else notes


async def _keep_last_snapshot(resources: Resources, run: str, workspace: str) -> None:
    """What the run's diff ends on from now on, the work of a step that was cut short included."""
    with suppress(TeamrunError):  # a workspace that is gone must not keep the run open
        snapshot = await asyncio.to_thread(git.snapshot, Path(workspace))
        await asyncio.to_thread(git.keep, run, snapshot)
        resources.documents.put(run, snapshot)


@command_activity
async def release(resources: Resources, command: Release) -> Done:
    await host.call(messages.Release(run=command.run))
    environments.forget(resources.home, command.run)
    shutil.rmtree(resources.home.run_scratch(command.run), ignore_errors=True)
    await sweep_placeholders(resources, command.run, command.workspace)
    if command.workspace:
        await _keep_last_snapshot(resources, command.run, command.workspace)
    return Done(notes=await asyncio.to_thread(_tidy, resources.project(command.run), command))
