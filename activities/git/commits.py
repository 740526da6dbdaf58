"""Commits a run's own work, and nothing else."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.branches import require_branch
from teamrun.activities.git.committer import Committer, approved_message, commit_hooks, make_commit, require_consent
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.guards import bring_guards
from teamrun.activities.git.hooks import Hooks
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.large_files import with_content
from teamrun.activities.git.leaks import refuse_leaks
from teamrun.activities.git.line_merge import merge_entries
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.own_work import Share, share_on_head
from teamrun.activities.git.replay import Differences
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import Capture, capture, recall
from teamrun.activities.git.stretches import edited_tree
from teamrun.activities.git.text import is_within, readable, some_of
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Trail


@dataclass(frozen=True)
class Committed:
    commit: str | None
    """None when there was nothing to commit."""
    files: list[str]
    left_dirty: list[str]
    """Changed by the run and not committed: ignored before it, a person's draft, or inside a submodule."""
    left_to_others: list[str] = field(default_factory=list)
    """With changes that no step made, which stay out of the commit."""
    rewritten: list[str] = field(default_factory=list)
    """Committed otherwise than the run left them, as a hook has changed them."""


def described(commit: str | None, files: Mapping[str, object], share: Share) -> Committed:
    return Committed(commit, *(sorted(map(readable, paths)) for paths in (files, share.dirty_before, share.of_others)))


@explained
def commit_run(
    root: Path, trail: Trail, message: str, committer: Committer, *, without: Collection[str] = ()
) -> Committed:
    """With the user's hooks, identity and signing. Repeated, it returns the commit that it made before."""
    repository = locate(root)
    with repository.exclusively(repository.root):
        repository.refuse_if_busy()
        require_branch(root, trail)
        await_index(repository)
        bring_guards(repository)
        now = capture(repository)
        if conflicted := now.details.positions[""].conflicted:
            raise GitError(f"There are unresolved conflicts in {some_of(conflicted)}. Resolve them and try again.")
        share = share_on_head(repository, trail, now.snapshot)
        wanted = {path: entry for path, entry in share.entries.items() if readable(path) not in without}
        entries = with_content(repository, wanted) | moved_submodules(repository, trail, now.snapshot.head)
        baseline = trail.baseline
        if entries:
            commit = _commit(repository, recall(repository, baseline), share, entries, message, committer)
        else:
            commit = _earlier_commit(repository, baseline, message)
        committed = objects.compare(repository, repository.resolve(f"{commit}^") if commit else None, commit)
        edit_index(repository, _index_after(repository, now, share, committed, is_new=bool(entries)))
        if entries and commit:
            Hooks(repository, committer.env, committer.confine).run("post-commit")
        rewritten = (path for path, (_, new) in committed.items() if entries and new != entries.get(path))
        return replace(described(commit, committed, share), rewritten=sorted(map(readable, rewritten)))


@explained
def trial_commit(root: Path, trail: Trail, now: Snapshot) -> str | None:
    """What `commit_run` would commit, with no hook run and no branch moved. None: nothing."""
    repository = locate(root)
    repository.refuse_if_busy()
    share = share_on_head(repository, trail, now)
    if not (entries := with_content(repository, share.entries) | moved_submodules(repository, trail, now.head)):
        return None
    return objects.scratch_commit(repository, edited_tree(repository, now.head, entries), now.head)


def moved_submodules(repository: Repository, trail: Trail, parent: str | None) -> dict[str, Entry]:
    """The pointers that the run's steps moved, where the commit `parent` has others."""
    if not (folders := recall(repository, trail.baseline).details.inner_folders) or not parent:
        return {}
    moved, dirty = {}, recall(repository, trail.baseline).details.dirty
    for span in trail.spans:
        before, after = (recall(repository, each).details.positions for each in (span.before, span.after))
        for folder in (folders & before.keys() & after.keys()) - set(dirty):
            if before[folder].head != after[folder].head:
                moved[folder] = after[folder].head
    recorded = {folder: repository.resolve(f"{parent}:{folder}") for folder in moved}
    return {
        folder: f"{objects.GITLINK} {head}" for folder, head in moved.items() if recorded[folder] not in {None, head}
    }


def _taken_by_hooks(before: Capture, share: Share, entries: Mapping[str, Entry], committed: Differences) -> set[str]:
    theirs = {*before.details.dirty, *before.details.ignored, *share.dirty_before, *share.of_others}
    return {path for path, (_, new) in committed.items() if is_within(path, theirs) and new != entries.get(path)}


def _index_after(
    repository: Repository, now: Capture, share: Share, committed: Differences, *, is_new: bool
) -> dict[str, Entry]:
    """The index follows the commit, and keeps what others have staged in the same files."""
    entries, staged = {}, now.details.positions[""].staged
    for path, (old, new) in committed.items():
        held = staged[path][1] if path in staged else None
        if is_new and held and path in share.of_others:
            entries[path] = merge_entries(repository, old, held, new) or held
        elif is_new or held == old:  # after a kill that followed the commit, the index has the parent's entries
            entries[path] = new
    return entries


def _commit(  # noqa: PLR0913, PLR0917
    repository: Repository,
    baseline: Capture,
    share: Share,
    entries: Mapping[str, Entry],
    message: str,
    committer: Committer,
) -> str | None:
    """As `git commit --only` does it: the hooks see an index of HEAD plus these entries."""
    with objects.scratch_index(repository) as index:
        head = repository.resolve("HEAD")
        repository.run("read-tree", *(("--reset", head) if head else ("--empty",)), index=index)
        objects.set_entries(repository, index, entries)
        hooks = commit_hooks(repository, index, committer)
        require_consent(hooks, "pre-commit")
        approved = approved_message(hooks, message)
        tree = repository.line("write-tree", index=index)
    if not (differences := objects.compare(repository, head, tree)):
        return None
    if taken := _taken_by_hooks(baseline, share, entries, differences):
        raise GitError(
            f"A commit hook added your own uncommitted work ({some_of(taken)}), so nothing was committed. "
            "Commit or stash that work, then try again."
        )
    refuse_leaks(repository, committer.secrets, tree, baseline.snapshot.head, [f"{head}^{{tree}}"] if head else [])
    commit = make_commit(repository, tree, [head] if head else [], approved, committer.env)
    subject = os.fsdecode(approved).partition("\n")[0]
    repository.run("update-ref", "-m", f"commit: {subject}", "HEAD", commit, head or "")
    return commit


def _earlier_commit(repository: Repository, baseline: Snapshot, message: str) -> str | None:
    head = repository.resolve("HEAD")
    if head is None or head == baseline.head:
        return None
    recorded = readable(repository.run("cat-file", "commit", head)).partition("\n\n")[2]
    return head if " ".join(message.split()) in " ".join(recorded.split()) else None
