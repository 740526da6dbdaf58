"""Carries out a reversal: files, index and, after a read-only step, HEAD."""

from collections.abc import Callable

from teamrun.activities.git import objects
from teamrun.activities.git.details import Position
from teamrun.activities.git.head_moves import RESTORE
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.refs import keep
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.reversals import pairs
from teamrun.activities.git.rollback import carry_out, changed_paths, plan
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import Capture, capture, recall
from teamrun.activities.git.text import joined
from teamrun.domain.spans import Reversal


@explained
def reverse(run: str, reversal: Reversal) -> str:
    """Paths that the reversal does not name stay as they are. Returns where it saved what it discarded."""
    repository = locate(reversal.found.root)
    saves = Saves(run, repository)
    with repository.exclusively(repository.root):
        goal, found = recall(repository, reversal.goal), recall(repository, reversal.found)
        _require_quiet(repository, goal)
        keep(run, found.snapshot)
        touched = changed_paths(repository, goal, found)
        for folder, owner, then, later in pairs(repository, goal, found):
            paths = {path for path in then.staged | later.staged if later.staged.get(path) != then.staged.get(path)}
            if (then.head, then.branch) != (later.head, later.branch):
                paths.update(objects.compare(owner, then.head, later.head))
                _move_head(owner, then, saves)
            touched.update(joined(folder, path) for path in paths)
        return _put_back(saves, goal, lambda path: path in touched)


def _require_quiet(repository: Repository, goal: Capture) -> None:
    for _, owner, _, _ in pairs(repository, goal, goal):
        owner.refuse_if_busy()
        await_index(owner)


def _put_back(saves: Saves, goal: Capture, is_in_scope: Callable[[str], bool]) -> str:
    repository = saves.checkout
    now = capture(repository)
    entries = {path: entry for path, entry in plan(repository, now, goal).items() if is_in_scope(path)}
    for folder, owner, then, current in pairs(repository, goal, now):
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
    return str(saves)


def _move_head(owner: Repository, goal: Position, saves: Saves) -> None:
    ref = f"refs/heads/{goal.branch}" if goal.branch else "HEAD"
    tip = owner.resolve(ref)
    for commit in {tip, owner.resolve("HEAD")}:
        if commit and commit != goal.head:
            saves.commit(owner, commit)
    reason = ("-m", RESTORE)
    if goal.head:
        owner.run("update-ref", "--no-deref", *reason, ref, goal.head)
    elif tip:
        owner.run("update-ref", "-d", ref, tip)
    if goal.branch:
        owner.run("symbolic-ref", *reason, "HEAD", ref)
