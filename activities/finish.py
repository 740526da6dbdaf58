"""What Finish and Cancel do on the machine."""

import asyncio
from contextlib import suppress
from pathlib import Path

from teamrun.activities import committing, git, landing, proofs, ref_watch, sending_back
from teamrun.activities.branch_queue import RejectedError
from teamrun.activities.checks import environment, secrets
from teamrun.activities.confined_git import committer_for
from teamrun.activities.git.items import save_candidate
from teamrun.activities.known_secrets import note_leaks, told_safely
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import files_now, recorded_state
from teamrun.domain.errors import TeamrunError
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.run.commands import Conclude, Release
from teamrun.domain.run.results import Concluded, Done
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Snapshot
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.store import environments


@command_activity
async def conclude(resources: Resources, command: Conclude) -> Concluded:
    state = await recorded_state(resources, command)
    with told_safely(secrets(resources, command.run), f"{'merge' if command.merge else 'finish'} {command.run}"):
        return await _conclude(resources, state, command)


async def _conclude(resources: Resources, state: State, command: Conclude) -> Concluded:
    run, notes = command.run, []
    lands = command.merge or resources.settings(run).auto_commit
    if lands and not command.may_land:
        lands = False
        notes.append(f"The run has failed, so its work is not landed. `teamrun merge {run} --anyway` would land it.")
    if lands and (opened := resources.documents.find(run, PullRequest)):
        lands = False
        notes += [] if opened.state is PullRequestState.MERGED else [landing.has_pull_request(run, opened)]
    is_in_checkout = not committing.own_worktree(state) and await asyncio.to_thread(Path(command.workspace).is_dir)
    if lands and (sent := await sending_back.unfinished(resources, state, command)):
        return Concluded(sent_back=sent)
    if lands and is_in_checkout:
        committer = await asyncio.to_thread(_committer, resources, command, Path(command.workspace))
        made = await landing.commit_in_checkout(resources, state, command.into, committer, anyway=command.anyway)
    else:
        made = await asyncio.to_thread(_commit, resources, state, command)
    notes += made.notes
    if lands and command.worktree and not made.needs_recheck:
        committer = await asyncio.to_thread(_committer, resources, command, resources.project(run))
        try:
            merged = await landing.merge_branch(resources, state, command.into, committer, anyway=command.anyway)
        except RejectedError as rejection:
            return Concluded(sent_back=await sending_back.send_back(resources, state, command, rejection, committer))
        notes, made.doubt = notes + merged.notes, made.doubt or merged.doubt
    elif (worktree := committing.own_worktree(state)) and not (made.doubt or made.needs_recheck):
        tip = await asyncio.to_thread(git.branch_tip, resources.project(run), worktree.branch)
        made.doubt = await proofs.doubt_about_commit(resources, state, tip, None)
    return made.model_copy(update={"notes": [*notes, *ref_watch.risks(resources, run)]})


def _committer(resources: Resources, command: Conclude, checkout: Path) -> git.Committer:
    env = environment(resources, command.run, None, checkout)
    return committer_for(resources, command.run, env, [] if command.anyway else secrets(resources, command.run))


def _commit(resources: Resources, state: State, command: Conclude) -> Concluded:
    workspace = Path(command.workspace)
    if not (now := files_now(resources, command.run, command.workspace)):
        return Concluded(notes=[f"The workspace {workspace} is gone."])
    committer = _committer(resources, command, workspace)
    if not committing.own_worktree(state):
        made = Concluded(notes=committing.sign(resources, state, committer))
        if command.passed_tree not in {None, now.tree}:
            made.notes.insert(0, "The tree has changed since the last passing check.")
        return made
    made = committing.commit(resources, state, workspace, committer)
    if committing.has_changed_since_check(state, workspace):
        # A hook that changes the files at every commit would otherwise be checked for ever.
        made.doubt, made.needs_recheck = made.doubt or committing.CHANGED_SINCE_CHECK, not command.rechecked
    return made


async def _tidy(resources: Resources, command: Release) -> list[str]:
    run, project, worktree = command.run, resources.project(command.run), command.worktree
    if not project.is_dir():
        return []
    notes = await asyncio.to_thread(git.remove_checkouts, project, run)
    if worktree:
        notes += await landing.put_worktree_away(resources, run, worktree, is_faulty=command.is_faulty)
    return notes


async def _keep_last_snapshot(resources: Resources, run: str, workspace: str) -> None:
    """What the run's diff ends on from now on, the work of a step that was cut short included."""
    with suppress(TeamrunError):  # a workspace that is gone must not keep the run open
        snapshot = await asyncio.to_thread(git.snapshot, Path(workspace))
        await asyncio.to_thread(git.keep, run, snapshot)
        resources.documents.put(run, snapshot)


async def _keep_open_items(resources: Resources, command: Release) -> None:
    """What their diffs show once their worktrees have gone."""
    for address, (root, base) in command.open_items.items():
        with suppress(TeamrunError):  # an earlier try may have removed it
            work = await asyncio.to_thread(save_candidate, command.run, Path(root), base)
            resources.documents.put(command.run, work, address)


async def _take_stock(resources: Resources, command: Release) -> None:
    """While the run's secrets are still known. A project that is gone must not keep the run open."""
    run, worktree = command.run, command.worktree
    with suppress(TeamrunError):
        tip = await asyncio.to_thread(git.branch_tip, resources.project(run), worktree.branch) if worktree else None
        await note_leaks(resources, run, resources.documents.find(run, Snapshot), tip)
    with suppress(TeamrunError):
        await ref_watch.end_all(resources, run)


@command_activity
async def release(resources: Resources, command: Release) -> Done:
    await host.call(messages.Release(run=command.run))
    if command.workspace:
        await _keep_last_snapshot(resources, command.run, command.workspace)
    await _keep_open_items(resources, command)
    await _take_stock(resources, command)
    environments.forget(resources.home, command.run)
    return Done(notes=await _tidy(resources, command))
