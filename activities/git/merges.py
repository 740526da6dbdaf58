"""Merges a run's branch into another, whether or not that is checked out.

`git merge` refuses when anything is staged and writes its conflicts into the user's files. Here the
merge is worked out among git's objects first, and files are touched only once it is known to fit.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from teamrun.activities.git.markers import marked_files
from teamrun.activities.git.ref_moves import move_as_teamrun
from teamrun.activities.git.replay import Differences
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import capture, inner_repository
from teamrun.activities.git.text import overlapping, readable, some_of, split_records
from teamrun.activities.git.tree_merges import merge_commits
from teamrun.store.files import write_atomically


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


class ConflictError(GitError):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"It conflicts in {some_of(paths)}.")
        self.paths = sorted(map(readable, paths))


@explained
def target_tip(project: Path, work: Merge, committer: Committer) -> str | None:
    """Where the branch stands that the work is for. A landing there that a kill has cut short is finished first."""
    with _target(project, work) as (repository, checkout, ref):
        head = repository.resolve(ref)
        if checkout and (journal := _journal(checkout, work)).exists():
            old, _, new = journal.read_text().partition(" ")
            if old == (head or "") and repository.resolve(f"{new}^{{commit}}"):
                _write(checkout, work, head, new, is_resumed=True)
                _move(repository, checkout, work, (head, new), committer)
                return new
            journal.unlink()
        return head


@explained
def merged(project: Path, work: Merge, head: str | None, committer: Committer) -> str:
    """The commit that holds both `head` and the work, which is `head` if that has it all. No ref or file changes."""
    repository = locate(project)
    if not (tip := repository.resolve(f"{work.source}^{{commit}}")):
        raise _refusal(work, "that branch is gone", "Bring it back")
    result = _result(repository, work, head, tip, committer.env)
    if result != head:
        refuse_leaks(repository, committer.secrets, result, work.start, [head] if head else [])
        if marked := marked_files(repository, head, result):
            raise ConflictError(marked)
    return result


@explained
def advance(project: Path, work: Merge, head: str | None, result: str, committer: Committer) -> bool:
    """Moves the branch from `head` to `result` in one step. False if it is no longer at `head`."""
    with _target(project, work) as (repository, checkout, ref):
        if repository.resolve(ref) != head:
            return False
        if checkout:
            _write(checkout, work, head, result, is_resumed=False)
        _move(repository, checkout, work, (head, result), committer)
        return True


@contextmanager
def _target(project: Path, work: Merge) -> Iterator[tuple[Repository, Repository | None, str]]:
    """Under its lock: a repository, the checkout that is on the branch if one is, and the branch's ref there."""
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
        if checkout:
            checkout.refuse_if_busy()
            await_index(checkout)
        yield repository, checkout, "HEAD" if checkout else f"refs/heads/{work.into}"


def _journal(checkout: Repository, work: Merge) -> Path:
    """Present from the first file written until HEAD has moved."""
    return checkout.own_folder / f"teamrun-landing-{zlib.crc32(os.fsencode(work.into or ''))}"


def _move(
    repository: Repository, checkout: Repository | None, work: Merge, way: tuple[str | None, str], committer: Committer
) -> None:
    ref = "HEAD" if checkout else f"refs/heads/{work.into}"
    move_as_teamrun(repository, f"{MERGE} {work.source}", ref, way[1], way[0])
    if checkout:
        _journal(checkout, work).unlink()
        Hooks(checkout, committer.env, committer.confine).run("post-merge", "0")


@explained
def tree_of(project: Path, commit: str | None) -> str:
    repository = locate(project)
    return repository.line("rev-parse", f"{commit}^{{tree}}") if commit else objects.empty_tree(repository)


@explained
def changed_by(project: Path, work: Merge) -> list[str]:
    """The paths that the work changes, since it last met its branch."""
    repository = locate(project)
    tip = repository.resolve(f"{work.source}^{{commit}}")
    return sorted(map(readable, objects.compare(repository, _start(repository, work, tip), tip))) if tip else []


@explained
def branch_tip(project: Path, branch: str) -> str | None:
    return locate(project).resolve(f"refs/heads/{branch}")


@explained
def has_landed(project: Path, commit: str, into: str | None) -> bool:
    """Whether that branch holds the commit, whoever merged it."""
    return locate(project).contains(f"refs/heads/{into}" if into else "HEAD", commit)


@explained
def not_landed(project: Path, branches: Iterable[str], into: str | None) -> set[str]:
    """Those of the branches that exist, and that `into` does not hold. One command answers for all."""
    outside = f"--no-merged={f'refs/heads/{into}' if into else 'HEAD'}"
    refs = [f"refs/heads/{branch}" for branch in branches]
    return set(locate(project).line("for-each-ref", "--format=%(refname:lstrip=2)", outside, *refs).split())


@explained
def has_same_files(project: Path, one: str, other: str) -> bool:
    """A commit and its signed replacement have."""
    return one == other or len({locate(project).resolve(f"{commit}^{{tree}}") for commit in (one, other)}) == 1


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
        stand_in = objects.scratch_commit(repository, f"{head}^{{tree}}", start)
        tree = _merged_tree(repository, stand_in, tip, env)
        is_there = tree == repository.resolve(f"{head}^{{tree}}")
        return head if is_there else make_commit(repository, tree, [head], os.fsencode(work.message), env)
    if _continues(repository, tip, head):
        return tip
    tree = _merged_tree(repository, head, tip, env)
    return make_commit(repository, tree, [head, tip], os.fsencode(f"Merge branch '{work.name}'"), env)


def _start(repository: Repository, work: Merge, tip: str) -> str | None:
    """The last commit that is not the run's: where it was cut, or what it has merged from there since."""
    met = repository.attempt("merge-base", tip, f"refs/heads/{work.cut_from}").output.decode().strip()
    is_later = met and met != tip and (not work.start or repository.contains(met, work.start))
    return met if is_later else work.start


def _continues(repository: Repository, tip: str, head: str) -> bool:
    """Whether `head` is on the first-parent line of `tip`, so that a fast-forward keeps the branch's own line whole."""
    first = repository.line("rev-list", "--first-parent", "--parents", tip, "--not", head, "--").split("\n")[-1]
    return first.split()[1:2] == [head]


def _merged_tree(repository: Repository, head: str, tip: str, env: Mapping[str, str]) -> str:
    result = merge_commits(repository, head, tip, env)
    if result.conflicts:
        raise ConflictError(result.conflicts)
    return result.tree


def _write(checkout: Repository, work: Merge, head: str | None, result: str, *, is_resumed: bool) -> None:
    differences = objects.compare(checkout, head, result)
    entries = {path: new for path, (_, new) in differences.items()}
    doomed = in_the_way(checkout, entries)
    if is_resumed:
        # Our half-written files cannot be told from edits made since, so they are all saved.
        Saves(work.run, checkout).files(doomed)
    else:
        _require_room(checkout, work, differences, doomed)
        write_atomically(_journal(checkout, work), f"{head or ''} {result}")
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
