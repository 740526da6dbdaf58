"""Makes one of our worktrees hold a snapshot: HEAD at its commit, the rest as uncommitted work."""

from teamrun.activities.git.details import Position
from teamrun.activities.git.disk import remove_tree
from teamrun.activities.git.repository import Repository, locate
from teamrun.activities.git.rollback import carry_out, changed_paths, plan
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.sites import Record, Site, stand_in_commit
from teamrun.activities.git.snapshots import Capture, capture, inner_repository, recall
from teamrun.activities.git.text import overlapping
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
    entries = plan(checkout, now, goal, disposable=record.inner)
    # Work is saved by now, except for ignored files that lie in the way.
    meets_ignored = saves is not None and overlapping(now.details.ignored, entries)
    carry_out(checkout, entries, goal, saves if meets_ignored else None)
    for folder in record.inner.keys() - goal.details.inner_folders:
        site.detach(record, folder)
    for folder, position in goal.details.positions.items():
        if folder in now.details.positions and folder in {"", *record.inner}:
            owner = locate(site.path / folder)
            _reset(owner, now.details.positions[folder], position.head or stand_in_commit(owner))
    record.given = goal.snapshot.model_dump()


def given_to(checkout: Repository, record: Record) -> Capture:
    return recall(checkout, Snapshot.model_validate(record.given))


def save_work(record: Record, now: Capture, saves: Saves) -> None:
    """Saves the files, staged content and commits that the site was not given."""
    checkout = saves.checkout
    given = given_to(checkout, record)
    saves.files(changed_paths(checkout, given, now))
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
