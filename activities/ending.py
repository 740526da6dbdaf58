"""What Finish and Cancel do on the machine."""

import asyncio
import shutil
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.consoles import sweep_placeholders
from teamrun.activities.job import carries_out
from teamrun.activities.resources import Resources
from teamrun.activities.shell import environment
from teamrun.domain.run.commands import Conclude, Release, Result
from teamrun.domain.run.context import listing
from teamrun.domain.text import printable, shorten
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.store import environments

SUBJECT_LENGTH = 72


async def _commit(resources: Resources, order: Conclude, workspace: Path) -> list[str]:
    team = resources.plan(order.run, 0).team.name
    subject = shorten(printable(resources.inputs(order.run).task).strip().partition("\n")[0] or team, SUBJECT_LENGTH)
    message = f"{subject}\n\nMade by the team {team} in teamrun run {order.run}."
    env = environment(resources, order.run, None, workspace)
    committed = await asyncio.to_thread(git.commit_run, workspace, order.baseline, message, env)
    notes = [
        f"Committed {committed.commit[:12]}: {listing(committed.files)}." if committed.commit else "Nothing to commit."
    ]
    if committed.left_dirty:
        notes.append(f"Left uncommitted, as they were dirty before the run: {listing(committed.left_dirty)}.")
    return notes


@carries_out
async def conclude(resources: Resources, order: Conclude) -> Result:
    workspace, project, notes = Path(order.workspace), resources.project(order.run), []
    auto_commit = resources.settings(order.run).auto_commit
    try:
        snapshot = await asyncio.to_thread(git.snapshot, workspace)
    except git.WorkspaceMissingError:
        notes.append(f"The workspace {workspace} is gone.")
    else:
        if order.passed_tree not in {None, snapshot.tree}:
            notes.append("The tree has changed since the last passing check.")
        notes += await _commit(resources, order, workspace) if auto_commit else []
    if auto_commit and order.worktree:
        env = environment(resources, order.run, None, project)
        if await asyncio.to_thread(git.merge_worktree, project, order.worktree, env):
            notes.append(f"Merged {order.worktree.branch}.")
    return Result(notes=notes)


def _tidy(project: Path, order: Release) -> list[str]:
    if not project.is_dir():
        return []
    notes = git.remove_checkouts(project, order.run)
    kept = git.remove_worktree(project, order.worktree, order.run) if order.worktree else None
    return [*notes, kept] if kept else notes


@carries_out
async def release(resources: Resources, order: Release) -> Result:
    await host.call(messages.Release(run=order.run))
    environments.forget(resources.home, order.run)
    shutil.rmtree(resources.home.run_scratch(order.run), ignore_errors=True)
    await sweep_placeholders(resources, order.run, order.workspace)
    return Result(notes=await asyncio.to_thread(_tidy, resources.project(order.run), order))
