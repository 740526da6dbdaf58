"""Makes one of our worktrees hold a snapshot: HEAD at its commit, the rest as uncommitted work."""

import shutil

from teamrun.activities.git import large_files, objects
from teamrun.activities.git.details import Position
from teamrun.activities.git.disk import remove_tree
from teamrun.activities.git.errors import WorkspaceMissingError
from teamrun.activities.git.files import holds, in_the_way, write_files
from teamrun.activities.git.ignored_work import ignored_work
from teamrun.activities.git.repository import Repository, locate
from teamrun.activities.git.rollback import carry_out, changed_paths, plan
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.sites import Record, Site, stand_in_commit
from teamrun.activities.git.snapshots import Capture, capture, inner_repository, recall
from teamrun.activities.git.text import overlapping, some_of
from teamrun.domain.snapshot import Snapshot


def fill(site: Site, record: Record, goal: Capture, saves: Saves | None) -> None:
    """`saves` is None for a site that has just been built."""
    checkout = locate(site.path)
    for folder, position in goal.details.positions.items():
        if folder and position.head:
            site.attach(record, folder, position.head)
    now = capture(checkout)
    if saves is not None:
        save_work(record, now, saves)
        if _clear_large_files(record, now, goal, saves):
            now = capture(checkout)
    entries = plan(checkout, now, goal, disposable=record.inner)
    # Work is saved by now, except for ignored files that lie in the way.
    meets_ignored = saves is not None and overlapping(now.details.ignored, entries)
    carry_out(checkout, entries, goal, saves if meets_ignored else None)
    _copy_large_files(checkout, now, goal, saves)
    for folder in record.inner.keys() - goal.details.inner_folders:
        site.detach(record, folder)
    for folder, position in goal.details.positions.items():
        if folder in now.details.positions and folder in {"", *record.inner}:
            owner = locate(site.path / folder)
            _reset(owner, now.details.positions[folder], position.head or stand_in_commit(owner))
    record.given = goal.snapshot.model_dump()


def _clear_large_files(record: Record, now: Capture, goal: Capture, saves: Saves) -> set[str]:
    """Removes those that are not as in `goal`. One that a step made stays, or is saved if `goal` needs its place."""
    stale = {path for path, _ in now.details.large.items() - goal.details.large.items()}
    if own := stale & _own_large_files(saves.checkout, record, now):
        in_demand = overlapping(own, objects.compare(saves.checkout, None, goal.snapshot.tree).keys())
        saves.files(in_demand)
        stale -= own - in_demand
    write_files(saves.checkout, {}, stale)
    return stale


def _copy_large_files(checkout: Repository, now: Capture, goal: Capture, saves: Saves | None) -> None:
    """From the snapshot's own checkout, if that still has them as they were."""
    try:
        source = locate(goal.snapshot.root)
    except WorkspaceMissingError:  # a fork's source may have been merged, and its worktree removed
        return
    for path, entry in goal.details.large.items() - now.details.large.items():
        if large_files.stands_for(source, path, entry):
            doomed = in_the_way(checkout, {path: entry})
            if saves is not None:
                saves.files(doomed)
            write_files(checkout, {}, doomed)
            remove_tree(checkout.root / path)
            (checkout.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source.root / path, checkout.root / path)


def _own_large_files(checkout: Repository, record: Record, now: Capture) -> set[str]:
    """Those that a step made or changed."""
    if not (record.given and now.details.large):
        return set(now.details.large)
    tree = objects.compare(checkout, None, given_to(checkout, record).snapshot.tree)
    given = {path: entry for path, (_, entry) in tree.items()}
    # A file that was staged where it came from was given whole, and is untracked here.
    differing = (path for path, _ in now.details.large.items() - given.items())
    return {path for path in differing if not holds(checkout, path, given.get(path, ""))}


def save_for_removal(record: Record, now: Capture, saves: Saves) -> str | None:
    """Saves the ignored files that steps made. Returns why not, if the site holds something that cannot be saved."""
    strangers = (now.details.inner_folders - record.inner.keys()) | _own_large_files(saves.checkout, record, now)
    if unsavable := strangers | set(now.snapshot.skipped):
        return f"it holds repositories or files that cannot be saved ({some_of(unsavable)})"
    ignored = ignored_work(saves.checkout, now, record.brought)
    if ignored.paths and not ignored.obstacle:
        saves.notes.append(f"Ignored files: {some_of(ignored.paths)}.")
        saves.files(ignored.paths)
    return ignored.obstacle


def given_to(checkout: Repository, record: Record) -> Capture:
    return recall(checkout, Snapshot.model_validate(record.given))


def save_work(record: Record, now: Capture, saves: Saves) -> None:
    """Saves the files, staged content and commits that the site was not given."""
    checkout = saves.checkout
    given = given_to(checkout, record)
    saves.files(changed_paths(checkout, given, now) - now.details.large.keys())
    for folder, position in now.details.positions.items():
        if owner := inner_repository(checkout, folder):
            saves.staged(owner, position.staged_blobs())
            start = given.details.positions.get(folder, Position()).head or stand_in_commit(owner)
            if position.head and position.head != start:
                saves.commit(owner, position.head)


def _reset(owner: Repository, current: Position, head: str) -> None:
    """The checkout is ours and is between steps, so a lock in it is stale."""
    for leftover in (*owner.unfinished_operations(), *owner.own_folder.glob("*.lock")):
        remove_tree(leftover)
        leftover.unlink(missing_ok=True)
    if current.head != head or current.staged or current.conflicted:
        owner.run("read-tree", "--reset", head)
    if current.head != head or current.branch:
        owner.run("update-ref", "--no-deref", "-m", "teamrun: refresh", "HEAD", head)
