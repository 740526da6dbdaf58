"""Merges a run's branch into the project.

`git merge` refuses when anything is staged and writes its conflicts into the user's files. Here the
merge is worked out among git's objects first, and files are touched only once it is known to fit.
"""

import zlib
from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.files import in_the_way, write_files
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import capture
from teamrun.activities.git.text import overlapping, readable, some_of, split_records
from teamrun.domain.snapshot import Worktree
from teamrun.store.files import write_atomically

_USAGE_ERROR = 129


@explained
def merge_worktree(project: Path, worktree: Worktree, env: Mapping[str, str]) -> str | None:
    """Returns the project's new HEAD, or None if the branch has nothing that the project lacks."""
    repository = locate(project)
    with repository.exclusively(repository.root):
        tip, head = repository.resolve(f"refs/heads/{worktree.branch}"), repository.resolve("HEAD")
        # Present from the first file written until HEAD has moved.
        journal = repository.own_folder / f"teamrun-merge-{zlib.crc32(worktree.branch.encode())}"
        if tip is None or (head and repository.contains(head, tip)):
            journal.unlink(missing_ok=True)
            return None
        _require_target(repository, worktree)
        repository.refuse_if_busy()
        await_index(repository)
        result = tip if head is None or repository.contains(tip, head) else _merge(repository, worktree, head, tip, env)
        differences = objects.compare(repository, head, result)
        entries = {path: new for path, (_, new) in differences.items()}
        doomed = in_the_way(repository, entries)
        if journal.exists() and journal.read_text() == f"{head} {tip}":
            # Our half-written files cannot be told from edits made since, so they are all saved.
            Saves(Path(worktree.path).name, repository).files(doomed)
        else:
            _require_room(repository, worktree, differences, doomed)
            write_atomically(journal, f"{head} {tip}")
        write_files(repository, entries, doomed)
        edit_index(repository, entries)
        repository.run("update-ref", "-m", f"merge {worktree.branch}", "HEAD", result, head or "")
        journal.unlink()
        repository.as_user("hook", "run", "--ignore-missing", "post-merge", "--", "0", env=env)
        return result


def _require_target(repository: Repository, worktree: Worktree) -> None:
    branch = repository.branch()
    if worktree.target and worktree.target != readable(branch or ""):
        raise _refusal(
            worktree,
            f"it is meant for {worktree.target}, and the project is on {readable(branch or 'a detached head')}",
            f"Switch to {worktree.target}",
        )


def _merge(repository: Repository, worktree: Worktree, head: str, tip: str, env: Mapping[str, str]) -> str:
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    merged = repository.as_user("merge-tree", *options, head, tip, env=env)
    if merged.status == _USAGE_ERROR:
        raise _refusal(worktree, "that takes git 2.38 or later", "Upgrade git")
    if not merged.output:
        raise repository.failure("merge-tree", merged.complaint)
    tree, *conflicts = split_records(merged.output)
    if merged.status:
        raise _refusal(worktree, f"it conflicts in {some_of(set(conflicts))}", "Resolve that on the branch")
    parts = (*repository.signing(env), "-p", head, "-p", tip, "-m", f"Merge branch '{worktree.branch}'", tree)
    made = repository.as_user("commit-tree", *parts, env=env)
    if made.status:
        raise repository.failure("commit-tree", made.complaint)
    return made.output.decode().strip()


def _require_room(
    repository: Repository, worktree: Worktree, differences: Mapping[str, tuple[Entry, Entry]], doomed: set[str]
) -> None:
    details = capture(repository).details
    # Only a submodule's pointer is merged, so work inside it is not in the way.
    files = {path for path, sides in differences.items() if any(map(objects.is_blob, sides))}
    untracked = {path for path in doomed if path not in differences or not objects.is_blob(differences[path][0])}
    staged = details.positions[""].staged.keys() & differences.keys()
    if clashes := untracked | staged | overlapping(details.dirty, files):
        raise _refusal(
            worktree, f"it would overwrite your uncommitted work in {some_of(clashes)}", "Commit or stash that"
        )


def _refusal(worktree: Worktree, cause: str, remedy: str) -> GitError:
    return GitError(
        f"{worktree.branch} was not merged: {cause}. Nothing was changed. "
        f"{remedy} and try again, or run `git merge {worktree.branch}` yourself."
    )
