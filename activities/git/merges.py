"""Merges a run's branch into another, whether or not that is checked out.

`git merge` refuses when anything is staged and writes its conflicts into the user's files. Here the
merge is worked out among git's objects first, and files are touched only once it is known to fit.
"""

import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.committer import Committer, make_commit
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.files import in_the_way, write_files
from teamrun.activities.git.head_moves import MERGE
from teamrun.activities.git.hooks import Hooks
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.leaks import refuse_leaks
from teamrun.activities.git.ref_moves import move_as_teamrun
from teamrun.activities.git.replay import Differences
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import capture, inner_repository
from teamrun.activities.git.text import overlapping, some_of, split_records
from teamrun.store.files import write_atomically

_USAGE_ERROR = 129
_NOBODY = {f"GIT_{who}_{part}": "teamrun" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


@dataclass(frozen=True)
class Merge:
    run: str
    source: str
    """The ref that holds the work."""
    into: str | None
    """None: the project's detached head."""
    cut_from: str | None = None
    start: str | None = None
    """The commit that the work was cut from."""
    message: str = ""
    """For where the work lands as one commit."""

    @property
    def name(self) -> str:
        return self.source.removeprefix("refs/heads/")


@explained
def land(project: Path, work: Merge, committer: Committer) -> str | None:
    """Returns the new tip of the branch that it lands on, or None if that has all the work already."""
    source = locate(project)
    is_missing = source.attempt("show-ref", "--verify", f"refs/heads/{work.into}").status
    if work.into and is_missing and source.branch() != work.into:
        raise _refusal(work, f"there is no branch {work.into}", "Name another with `--into`")
    if work.into == work.name:
        raise _refusal(work, "it cannot be merged into itself", "Name another branch with `--into`")
    if not work.into and source.branch():
        raise _refusal(work, "it was cut from a detached head", "Name a branch with `--into`")
    checkout = _checkout_on(source, work) if work.into else source
    repository = checkout or source
    with repository.exclusively(repository.root):
        ref = "HEAD" if checkout else f"refs/heads/{work.into}"
        tip, head = repository.resolve(f"{work.source}^{{commit}}"), repository.resolve(ref)
        # Present from the first file written until HEAD has moved.
        journal = repository.own_folder / f"teamrun-merge-{zlib.crc32(work.source.encode())}"
        if tip is None:
            raise _refusal(work, "that branch is gone", "Bring it back")
        if checkout:
            checkout.refuse_if_busy()
            await_index(checkout)
        if (result := _result(repository, work, head, tip, committer.env)) == head:
            journal.unlink(missing_ok=True)
            return None
        refuse_leaks(repository, committer.secrets, result, work.start, [head] if head else [])
        if checkout:
            _write(checkout, work, objects.compare(checkout, head, result), journal, f"{head} {tip}")
        move_as_teamrun(repository, f"{MERGE} {work.source}", ref, result, head)
        if checkout:
            journal.unlink()
            Hooks(checkout, committer.env, committer.confine).run("post-merge", "0")
        return result


@explained
def branch_tip(project: Path, branch: str) -> str | None:
    return locate(project).resolve(f"refs/heads/{branch}")


@explained
def has_landed(project: Path, commit: str, into: str | None) -> bool:
    """Whether that branch holds the commit, whoever merged it."""
    return locate(project).contains(f"refs/heads/{into}" if into else "HEAD", commit)


def _checkout_on(source: Repository, work: Merge) -> Repository | None:
    """The worktree whose files must follow the branch, if there is one."""
    ref = f"refs/heads/{work.into}"
    for folder in (source.common_folder, *source.common_folder.glob("worktrees/*")):
        if any(file.read_bytes().strip() == os.fsencode(ref) for file in folder.glob("rebase-*/head-name")):
            raise _refusal(work, f"{work.into} is in the middle of a rebase", "Finish that")
    if source.branch() == work.into:
        return source
    place = ""
    for line in split_records(source.run("worktree", "list", "--porcelain", "-z")):
        if line.startswith("worktree "):
            place = line.removeprefix("worktree ")
        elif line == f"branch {ref}":
            return inner_repository(source, place)
    return None


def _result(repository: Repository, work: Merge, head: str | None, tip: str, env: Mapping[str, str]) -> str:
    if head is None:
        return tip
    if repository.contains(head, tip):
        return head
    start = _start(repository, work, tip)
    if start and not repository.contains(head, start):
        # A merge would bring the commits that the work was cut from along, so only its changes are taken over.
        stand_in = repository.run("commit-tree", "-p", start, "-m", "-", f"{head}^{{tree}}", env=_NOBODY)
        tree = _merged_tree(repository, work, stand_in.decode().strip(), tip, env)
        is_there = tree == repository.resolve(f"{head}^{{tree}}")
        return head if is_there else make_commit(repository, tree, [head], os.fsencode(work.message), env)
    if repository.contains(tip, head):
        return tip
    tree = _merged_tree(repository, work, head, tip, env)
    return make_commit(repository, tree, [head, tip], os.fsencode(f"Merge branch '{work.name}'"), env)


def _start(repository: Repository, work: Merge, tip: str) -> str | None:
    """The last commit that is not the run's: where it was cut, or what it has merged from there since."""
    met = repository.attempt("merge-base", tip, f"refs/heads/{work.cut_from}").output.decode().strip()
    is_later = met and met != tip and (not work.start or repository.contains(met, work.start))
    return met if is_later else work.start


def _merged_tree(repository: Repository, work: Merge, head: str, tip: str, env: Mapping[str, str]) -> str:
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    merged = repository.as_user("merge-tree", *options, head, tip, env=env)
    if merged.status == _USAGE_ERROR:
        raise _refusal(work, "that takes git 2.38 or later", "Upgrade git")
    if not merged.output:
        raise repository.failure("merge-tree", merged.complaint)
    tree, *conflicts = split_records(merged.output)
    if merged.status:
        raise _refusal(work, f"it conflicts in {some_of(set(conflicts))}", "Resolve that on the branch")
    return tree


def _write(checkout: Repository, work: Merge, differences: Differences, journal: Path, attempt: str) -> None:
    entries = {path: new for path, (_, new) in differences.items()}
    doomed = in_the_way(checkout, entries)
    if journal.exists() and journal.read_text() == attempt:
        # Our half-written files cannot be told from edits made since, so they are all saved.
        Saves(work.run, checkout).files(doomed)
    else:
        _require_room(checkout, work, differences, doomed)
        write_atomically(journal, attempt)
    write_files(checkout, entries, doomed)
    edit_index(checkout, entries)


def _require_room(repository: Repository, work: Merge, differences: Differences, doomed: set[str]) -> None:
    details = capture(repository).details
    # Only a submodule's pointer is merged, so work inside it is not in the way.
    files = {path for path, sides in differences.items() if any(map(objects.is_blob, sides))}
    untracked = {path for path in doomed if path not in differences or not objects.is_blob(differences[path][0])}
    staged = details.positions[""].staged.keys() & differences.keys()
    if untracked:  # stashing leaves an ignored file where it is, and `git merge` would overwrite it
        raise GitError(
            f"{work.name} was not merged: it would overwrite your uncommitted work in {some_of(untracked)}. "
            "Nothing was changed. Move that out of the way and try again."
        )
    if clashes := staged | overlapping(details.dirty, files):
        raise _refusal(work, f"it would overwrite your uncommitted work in {some_of(clashes)}", "Commit or stash that")


def _refusal(work: Merge, cause: str, remedy: str) -> GitError:
    return GitError(
        f"{work.name} was not merged: {cause}. Nothing was changed. "
        f"{remedy} and try again, or run `git merge {work.name}` yourself."
    )
