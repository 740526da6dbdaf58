"""An item's worktree: cut from the run's files, saved as a candidate, brought up to date, and removed."""

import shutil
from collections.abc import Collection
from pathlib import Path

from teamrun.activities.git import large_files, objects
from teamrun.activities.git.applying import write_changes
from teamrun.activities.git.bringing import ignored_among
from teamrun.activities.git.checkouts import Checkout, checkout_of, folder_name, own_checkout, remove_checkouts
from teamrun.activities.git.files import in_the_way, write_files
from teamrun.activities.git.markers import marked_files
from teamrun.activities.git.refs import checked_run, keep, write_refs
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.sites import Site
from teamrun.activities.git.snapshots import Capture, capture, snapshot
from teamrun.activities.git.stretches import edited_tree
from teamrun.activities.git.text import is_within, readable
from teamrun.activities.git.tree_merges import merge_trees
from teamrun.domain.candidates import Candidate, Updated
from teamrun.domain.merge_queue import MOST_PATHS
from teamrun.domain.snapshot import Snapshot


@explained
def settled_files(root: Path) -> Snapshot:
    """The workspace as it is now, and never halfway through a landing."""
    repository = locate(root)
    with repository.exclusively(repository.root):
        return snapshot(root)


@explained
def cut_item(run: str, name: str, files: Snapshot, *, folder: str | None = None) -> Checkout:
    """Detached at the snapshot's commit, with its uncommitted work. One that exists is returned untouched."""
    if existing := checkout_of(Path(files.root), run, name):
        return Checkout(existing, fresh=False)
    return own_checkout(run, name, files, folder=folder)


@explained
def save_candidate(run: str, root: Path, base: str, conflicted: Collection[str] = ()) -> Candidate:
    """All that differs from the tree `base`, committed or not. `conflicted` are the files that were given markers."""
    repository = locate(root)
    now = capture(repository)
    tree = _whole_tree(repository, base, now)
    write_refs(repository, run, {f"candidates/{each}": each for each in (base, tree)}, durably=True)
    paths = sorted(map(readable, objects.compare(repository, base, tree)))[:MOST_PATHS]
    marked = marked_files(repository, base, tree, conflicted)[:MOST_PATHS]
    return Candidate(base=base, tree=tree, paths=paths, marked=marked)


def _whole_tree(repository: Repository, base: str, now: Capture) -> str:
    """With the content of the large files that the item made. A file that it only came to ignore is not deleted."""
    differences, ignored = objects.compare(repository, base, now.snapshot.tree), set(now.details.ignored)
    large = {path: entry for path, entry in now.details.large.items() if path in differences}
    unseen = {
        path: old
        for path, (old, new) in differences.items()
        if not objects.is_blob(new) and is_within(path, ignored) and (repository.root / path).is_file()
    }
    return edited_tree(repository, now.snapshot.tree, large_files.with_content(repository, large) | unseen)


@explained
def update_item(run: str, root: Path, candidate: Candidate, onto: Snapshot) -> Updated:
    """Merges the run's files `onto` into the worktree that gave `candidate`, with markers where they conflict."""
    repository = locate(root)
    with repository.exclusively(repository.root):
        merged, now = merge_trees(repository, candidate.base, candidate.tree, onto.tree), capture(repository)
        differences = objects.compare(repository, candidate.tree, merged.tree)
        entries = {path: new for path, (_, new) in differences.items()}
        large = large_files.stand_ins(repository, entries)
        whole = {path: entry for path, entry in entries.items() if path not in large}
        write_changes(run, repository, now, whole, saves_all=now.snapshot.tree != candidate.tree)
        # One that cannot be had must not look as if the item had deleted it, or put it back.
        lacking = {
            path: differences[path][0] for path in large if not _copy(run, repository, onto, path, entries[path])
        }
        base = edited_tree(repository, onto.tree, lacking)
        write_refs(repository, run, {f"candidates/{base}": base}, durably=True)
        conflicts = sorted({*map(readable, merged.conflicts), *candidate.marked})
        return Updated(base=base, conflicts=conflicts[:MOST_PATHS], remarks=merged.remarks[:MOST_PATHS])


@explained
def base_after_set_up(run: str, before: Snapshot, base: str) -> str:
    """With what set-up has written since `before`, which is no work. Files that the item changed are left out."""
    repository = locate(before.root)
    written = objects.compare(repository, before.tree, capture(repository).snapshot.tree)
    own = objects.compare(repository, base, before.tree)
    base = edited_tree(repository, base, {path: new for path, (_, new) in written.items() if path not in own})
    write_refs(repository, run, {f"candidates/{base}": base}, durably=True)
    return base


def _copy(run: str, repository: Repository, onto: Snapshot, path: str, entry: objects.Entry) -> bool:
    source = locate(onto.root)
    if not large_files.stands_for(source, path, entry):
        return False
    doomed = in_the_way(repository, {path: entry})
    Saves(run, repository).files(doomed)
    write_files(repository, {}, doomed)
    (repository.root / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source.root / path, repository.root / path)
    return True


@explained
def remove_item(project: Path, run: str, name: str, candidate: Candidate | None = None) -> list[str]:
    """Whatever `candidate` lacks is saved first. Returns a note on that, or on why the worktree stays."""
    site = _site(project, run, name)
    with site.source.exclusively(site.path):
        if candidate and (record := site.read()) and record.ready and (site.path / ".git").exists():
            repository = locate(site.path)
            now = capture(repository)
            if _whole_tree(repository, candidate.base, now) == candidate.tree:
                keep(run, now.snapshot)
                record.given = now.snapshot.model_dump()
                site.write(record)
    return remove_checkouts(project, run, name)


@explained
def scratch_checkout(run: str, name: str, files: Snapshot, *, folder: str | None = None) -> Path:
    """For checking one merged tree after another. It keeps its dependencies, and nothing of an earlier tree."""
    site = _site(Path(files.root), run, name)
    if (record := site.read()) and record.ready and record.given and (site.path / ".git").exists():
        # A refresh does not see an ignored file that an earlier tree held.
        repository = locate(site.path)
        differences = objects.compare(repository, record.given["tree"], files.tree)
        gone = {path: new for path, (_, new) in differences.items() if not objects.is_blob(new)}
        write_files(repository, {}, ignored_among(repository, in_the_way(repository, gone)))
    return own_checkout(run, name, files, folder=folder).path


def _site(checkout: Path, run: str, name: str) -> Site:
    return Site(locate(checkout), f"{checked_run(run)}.{folder_name(name)}")
