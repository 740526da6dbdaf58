"""Merging a run's work into a branch of the user's: at Finish, or any time later."""

import asyncio
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.branch_queue import Submission, queue_for
from teamrun.activities.committing import (
    NOTHING_TO_COMMIT,
    commit,
    commit_aside,
    commit_message,
    doubt_about,
    left_out,
    own_worktree,
    sign,
)
from teamrun.activities.gates import gate_of
from teamrun.activities.git import remote_branches
from teamrun.activities.git.refs import pull_request_ref
from teamrun.activities.proofs import NOT_REPEATED, doubt_in_checkout
from teamrun.activities.resources import Resources
from teamrun.activities.trails import has_uncommitted_work
from teamrun.domain.landing import Landing
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import Concluded
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Worktree

UNCHECKED_MERGE = "It was merged with --anyway into other files than its check had passed on"


def has_pull_request(run: str, opened: PullRequest) -> str:
    remedy = f"`teamrun merge {run} --despite-pr` would."
    return f"It has a pull request, {opened.url}, so it is not merged here too. {remedy}"


def cut_from(state: State) -> str | None:
    return state.worktree.target if state.worktree else state.baseline.branch if state.baseline else None


def _work(resources: Resources, state: State, source: str, into: str | None) -> git.Merge:
    start, message = state.baseline.head if state.baseline else None, commit_message(resources, state.run)
    return git.Merge(state.run, source, into, cut_from(state), start, message)


async def _land(
    resources: Resources, state: State, work: git.Merge, committer: git.Committer, *, anyway: bool
) -> tuple[bool, Concluded]:
    """Whether there was anything to merge, and what there is to say of the merge."""
    gate = gate_of(resources, state)
    queue = await queue_for(resources, state.run, work.into)
    landed = await queue.land(Submission(work, committer, None if anyway else gate, is_open=not state.closed))
    if not landed:
        return False, Concluded()
    flaky = (
        f"`{red.command}` failed once on the merged files, and then passed. It may be flaky: see {red.log}."
        if (red := landed.flake)
        else ""
    )
    doubt = UNCHECKED_MERGE if anyway and gate and gate.proved_tree != landed.tree else ""
    if gate and gate.is_command_step and gate.ignored and gate.passed_tree == landed.tree:
        doubt = NOT_REPEATED
    return True, Concluded(notes=[flaky] if flaky else [], doubt=doubt)


async def merge_branch(
    resources: Resources, state: State, into: str | None, committer: git.Committer, *, anyway: bool
) -> Concluded:
    """For a run with a worktree. Raises `RejectedError` for a conflict, or a check that is red after merging."""
    if not (worktree := state.worktree):
        return Concluded()
    branch, into, earlier = worktree.branch, into or worktree.target, resources.documents.find(state.run, Landing)
    signed = await asyncio.to_thread(sign, resources, state, committer) if own_worktree(state) else []
    if not (tip := await asyncio.to_thread(git.branch_tip, resources.project(state.run), branch)):
        if earlier and earlier.merged_into:
            return Concluded(notes=[f"{branch} was merged into {earlier.merged_into} already."])
        return Concluded(notes=[f"There is nothing to merge: the branch {branch} is gone, or has no commit."])
    work = _work(resources, state, f"refs/heads/{branch}", into)
    landed, made = await _land(resources, state, work, committer, anyway=anyway)
    record, name = earlier or Landing(branch=branch, commit=tip, into=worktree.target), into or "HEAD"
    resources.documents.put(state.run, record.model_copy(update={"commit": tip, "merged_into": name}))
    done = f"Merged {branch} into {name}." if landed else f"Nothing to merge: {name} has all that is on {branch}."
    return Concluded(notes=[*signed, done, *made.notes], doubt=made.doubt)


async def commit_in_checkout(
    resources: Resources, state: State, into: str | None, committer: git.Committer, *, anyway: bool
) -> Concluded:
    """For a run with no branch of its own. The checkout's files stay as they are."""
    if state.workspace and into in {None, cut_from(state)}:
        root = Path(state.workspace)
        async with (await queue_for(resources, state.run, cut_from(state))).turn:
            doubt = await doubt_in_checkout(resources, state, root, anyway=anyway)
            made = await asyncio.to_thread(commit, resources, state, root, committer)
        return made.model_copy(update={"doubt": made.doubt or doubt})
    committed, landed, made = await asyncio.to_thread(commit_aside, resources, state, committer), False, Concluded()
    if committed.commit:
        work = _work(resources, state, pull_request_ref(state.run), into)
        landed, made = await _land(resources, state, work, committer, anyway=anyway)
    done = f"Committed the run's work to {into}: {listing(committed.files)}." if landed else NOTHING_TO_COMMIT
    return Concluded(notes=[done, *made.notes, *left_out(committed)], doubt=doubt_about(committed) or made.doubt)


async def put_worktree_away(
    resources: Resources, run: str, worktree: Worktree, *, is_faulty: bool = False
) -> list[str]:
    """Removes it if nothing is lost by that. Work that is not merged goes on record, so that it stays in sight."""
    project, root, record = resources.project(run), Path(worktree.path), resources.documents.find(run, Landing)
    opened = resources.documents.find(run, PullRequest)
    merged = opened.commit if opened and opened.state is PullRequestState.MERGED else None
    if not (kept := await asyncio.to_thread(git.remove_worktree, project, worktree, root.name, merged)):
        return []
    if not (tip := await asyncio.to_thread(git.branch_tip, project, worktree.branch)):
        return [kept]
    has_landed = await asyncio.to_thread(git.has_landed, project, tip, worktree.target)
    if record and record.merged_into:
        return [kept if has_landed else f"The branch {worktree.branch} stays, as only its changes were taken over."]
    if has_landed and not await asyncio.to_thread(has_uncommitted_work, resources, run, root):
        return [kept]
    offer = f"`teamrun merge {run}{' --anyway' if is_faulty else ''}` lands it."
    if opened and not await asyncio.to_thread(remote_branches.holds, project, opened.commit, tip):
        offer = f"Its pull request lacks the latest work: `teamrun pr {run}{' --anyway' * is_faulty}` pushes that."
    elif opened:
        offer = ""
    note = f"{kept} {offer}".rstrip()
    resources.documents.put(run, Landing(branch=worktree.branch, commit=tip, into=worktree.target, note=note))
    return [note]
