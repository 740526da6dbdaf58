"""Commits the files that a run changed, and only those."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.rollback import changed_paths
from teamrun.activities.git.snapshots import Capture, capture, recall
from teamrun.activities.git.text import is_within, overlapping, readable, some_of
from teamrun.domain.snapshot import Snapshot


@dataclass(frozen=True)
class Committed:
    commit: str | None
    """None when there was nothing to commit."""
    files: list[str]
    left_dirty: list[str]
    """Changed by the run and not committed: dirty or ignored before it, or inside a submodule."""
    left_to_others: list[str] = field(default_factory=list)
    """Changed since the baseline, but not by the run."""


@explained
def commit_run(
    root: Path, baseline: Snapshot, message: str, env: Mapping[str, str], only: Collection[str] | None = None
) -> Committed:
    """Runs the user's hooks, as the user, under `env`. Repeated, it returns the commit that it made before.

    `only` holds the paths that the run changed, where others have worked in the same tree.
    """
    repository = locate(root)
    with repository.exclusively(repository.root):
        repository.refuse_if_busy()
        await_index(repository)
        before, now = recall(repository, baseline), capture(repository)
        if conflicted := now.details.positions[""].conflicted:
            raise GitError(f"There are unresolved conflicts in {some_of(conflicted)}. Resolve them and try again.")
        changed = changed_paths(repository, before, now)
        entries, others = own_entries(repository, before, now, changed, only)
        theirs = {*before.details.dirty, *before.details.ignored, *others}
        commit = (
            _commit(repository, entries, message, env) if entries else _earlier_commit(repository, baseline, message)
        )
        parent = repository.resolve(f"{commit}^") if commit else None
        committed = objects.compare(repository, parent, commit)
        if entries and (taken := {path for path in committed if is_within(path, theirs)} - entries.keys()):
            undo = ("HEAD", parent) if parent else ("-d", "HEAD")
            repository.run("update-ref", "-m", "teamrun: undo commit", *undo, str(commit))
            raise GitError(
                f"A commit hook added your own uncommitted work ({some_of(taken)}), so the commit was undone. "
                "Commit or stash that work, then try again."
            )
        staged = now.details.positions[""].staged
        # After a kill between the commit and here, the index still has the parent's entries.
        lagging = {path for path, (old, _) in committed.items() if entries or staged.get(path, [""])[-1] == old}
        edit_index(repository, {path: committed[path][1] for path in lagging})
        left = (changed & set(now.details.dirty)) - committed.keys() - others
        left = {path for path in left if is_within(path, theirs) or is_within(path, now.details.inner_folders)}
        return Committed(commit, *(sorted(map(readable, paths)) for paths in (committed, left, others)))


def own_entries(
    repository: Repository, before: Capture, now: Capture, changed: set[str], only: Collection[str] | None
) -> tuple[dict[str, Entry], set[str]]:
    """What the run may commit, and the paths that it leaves to whoever else changed them."""
    entries = _work_of_run(repository, before, now, changed, {*before.details.dirty, *before.details.ignored})
    others = {path for path in entries if only is not None and readable(path) not in only}
    others -= {path for path in others & now.details.inner_folders if overlapping([readable(path)], only or ())}
    return {path: entry for path, entry in entries.items() if path not in others}, others


def _work_of_run(
    repository: Repository, before: Capture, now: Capture, changed: set[str], theirs: set[str]
) -> dict[str, Entry]:
    head, start = now.snapshot.head, before.snapshot.head
    uncommitted = objects.compare(repository, head, now.snapshot.tree)
    inner = now.details.inner_folders
    paths = uncommitted.keys() & set(now.details.dirty)
    # A file that is as in the baseline counts only if it undoes a commit made since, as after a rewind.
    if head != start and not (head and (start is None or repository.contains(head, start))):
        paths &= changed
    paths = {path for path in paths if not is_within(path, theirs)}
    files = {path for path in paths if not is_within(path, inner)}
    entries = {path: uncommitted[path][1] for path in files - overlapping(files, set(before.details.dirty))}
    for folder in paths & inner:
        recorded, moved = uncommitted[folder][0], f"{objects.GITLINK} {now.details.positions[folder].head}"
        if objects.mode_of(recorded) == objects.GITLINK and recorded != moved:
            entries[folder] = moved
    return entries


def _commit(repository: Repository, entries: Mapping[str, Entry], message: str, env: Mapping[str, str]) -> str | None:
    """As `git commit --only` does it: the hooks see an index of HEAD plus these entries."""
    with objects.scratch_index(repository) as index:
        head = repository.resolve("HEAD")
        repository.run("read-tree", *(("--reset", head) if head else ("--empty",)), index=index)
        objects.set_entries(repository, index, entries)
        message_file = index.with_name("message")
        message_file.write_text(message, encoding="utf-8", errors="backslashreplace")
        outcome = repository.as_user("commit", "--cleanup=whitespace", f"--file={message_file}", env=env, index=index)
    if outcome.status:
        raise GitError(
            f"Git or one of its hooks refused the commit, and the files are left in place:\n"
            f"{outcome.complaint or readable(outcome.output).strip()}\nMend that and try again, or commit by hand."
        )
    return repository.resolve("HEAD")


def _earlier_commit(repository: Repository, baseline: Snapshot, message: str) -> str | None:
    head = repository.resolve("HEAD")
    if head is None or head == baseline.head:
        return None
    recorded = readable(repository.run("cat-file", "commit", head)).partition("\n\n")[2]
    return head if " ".join(message.split()) in " ".join(recorded.split()) else None
