"""Rewinds a checkout to a checkpoint, and undoes what a read-only step wrote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from teamrun.activities.git import objects
from teamrun.activities.git.details import Position
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.refs import namespace
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.rollback import carry_out, changed_paths, plan
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import Capture, capture, inner_repository, recall
from teamrun.activities.git.text import joined, readable
from teamrun.domain.snapshot import Snapshot


@dataclass(frozen=True)
class Rewound:
    paths: list[str]
    saved: str
    """How to get back what was discarded. Empty if the run has never discarded anything."""


@explained
def rewind(run: str, checkpoint: Snapshot) -> Rewound:
    """Puts back the files and what was staged.

    HEAD stays: commits made since may be the user's, or pushed, so their undoing shows as uncommitted work.
    """
    repository = locate(checkpoint.root)
    saves = Saves(run, repository)
    with repository.exclusively(repository.root):
        goal = recall(repository, checkpoint)
        _require_quiet(repository, goal)
        return _put_back(saves, goal, lambda _: True)


@explained
def restore(run: str, before: Snapshot, after: Snapshot) -> Rewound:
    """Undoes what happened between two snapshots: files, index, HEAD and branch. Other paths stay as they are."""
    repository = locate(before.root)
    saves = Saves(run, repository)
    with repository.exclusively(repository.root):
        goal, spoiled = recall(repository, before), recall(repository, after)
        _require_quiet(repository, goal)
        touched = changed_paths(repository, goal, spoiled)
        for folder, owner, then, later in _pairs(repository, goal, spoiled):
            paths = {path for path in then.staged | later.staged if later.staged.get(path) != then.staged.get(path)}
            if (then.head, then.branch) != (later.head, later.branch):
                paths.update(objects.compare(owner, then.head, later.head))
                _move_head(owner, then, saves)
            touched.update(joined(folder, path) for path in paths)
        return _put_back(saves, goal, lambda path: path in touched)


def _require_quiet(repository: Repository, goal: Capture) -> None:
    for _, owner, _, _ in _pairs(repository, goal, goal):
        owner.refuse_if_busy()
        await_index(owner)


def _pairs(repository: Repository, old: Capture, new: Capture) -> Iterator[tuple[str, Repository, Position, Position]]:
    for folder, position in old.details.positions.items():
        if folder in new.details.positions and (owner := inner_repository(repository, folder)):
            yield folder, owner, position, new.details.positions[folder]


def _put_back(saves: Saves, goal: Capture, is_in_scope: Callable[[str], bool]) -> Rewound:
    repository = saves.checkout
    listing = f"{namespace(saves.run)}/saved"
    now = capture(repository)
    entries = {path: entry for path, entry in plan(repository, now, goal).items() if is_in_scope(path)}
    for folder, owner, then, current in _pairs(repository, goal, now):
        wanted = {path: head for path, (head, _) in current.staged.items()}
        wanted |= {path: staged for path, (_, staged) in then.staged.items()}
        edits = {
            path: entry
            for path, entry in wanted.items()
            if is_in_scope(joined(folder, path)) and current.staged.get(path, [None])[-1] != entry
        }
        saves.staged(owner, {path: entry for path, entry in current.staged_blobs().items() if path in edits})
        edit_index(owner, edits)
    carry_out(repository, entries, goal, saves)
    if repository.run("for-each-ref", "--count=1", listing):
        saves.notes.append(f"`git for-each-ref {listing}` lists all that this run has saved.")
    return Rewound(sorted(map(readable, entries)), str(saves))


def _move_head(owner: Repository, goal: Position, saves: Saves) -> None:
    ref = f"refs/heads/{goal.branch}" if goal.branch else "HEAD"
    tip = owner.resolve(ref)
    for commit in {tip, owner.resolve("HEAD")}:
        if commit and commit != goal.head:
            saves.commit(owner, commit)
    reason = ("-m", "teamrun: restore")
    if goal.head:
        owner.run("update-ref", "--no-deref", *reason, ref, goal.head)
    elif tip:
        owner.run("update-ref", "-d", ref, tip)
    if goal.branch:
        owner.run("symbolic-ref", *reason, "HEAD", ref)
