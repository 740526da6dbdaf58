"""Makes the files of a checkout equal to a snapshot's."""

from collections.abc import Collection, Mapping

from teamrun.activities.git import objects
from teamrun.activities.git.files import holds, in_the_way, write_files
from teamrun.activities.git.large_files import without_large_files
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import Capture
from teamrun.activities.git.text import is_within


def changed_paths(repository: Repository, old: Capture, new: Capture) -> set[str]:
    """Includes the files that differ only in what git converts, such as line endings."""
    converted = {path for path, _ in old.details.raw.items() ^ new.details.raw.items()}
    return converted | objects.compare(repository, old.snapshot.tree, new.snapshot.tree).keys()


def plan(repository: Repository, now: Capture, goal: Capture, disposable: Collection[str] = ()) -> dict[str, Entry]:
    """The entry to write at each path that is not as in `goal`.

    It spares what `goal` left out, large files, and repositories that have appeared since unless they are `disposable`.
    """
    differences = objects.compare(repository, now.snapshot.tree, goal.snapshot.tree)
    entries = {path: new for path, (_, new) in differences.items()}
    dirty, raw = set(goal.details.dirty), goal.details.raw
    # Equal trees can hide different bytes.
    doubtful = {path for path, _ in now.details.raw.items() ^ raw.items()} | (dirty - set(now.details.dirty))
    if doubtful - entries.keys():
        listed = objects.compare(repository, None, goal.snapshot.tree)
        entries |= {path: listed[path][1] for path in doubtful if path in listed}
    entries |= {path: f"{objects.mode_of(entries[path])} {raw[path]}" for path in raw.keys() & entries.keys()}
    spared = set(goal.details.ignored) | (now.details.inner_folders - goal.details.inner_folders - set(disposable))

    def is_needed(path: str, entry: Entry) -> bool:
        if objects.is_blob(entry):
            return path not in dirty or not holds(repository, path, entry)
        return path in differences and objects.is_blob(differences[path][0]) and not is_within(path, spared)

    needed = {path: entry for path, entry in entries.items() if is_needed(path, entry)}
    return without_large_files(repository, needed, now.details)


def carry_out(repository: Repository, entries: Mapping[str, Entry], goal: Capture, saves: Saves | None) -> None:
    """`saves` is None only where the caller knows that git already has what is there."""
    doomed = in_the_way(repository, entries)
    if saves is not None:
        saves.files(doomed)
    write_files(repository, entries, doomed, set(goal.details.dirty), goal.details.inner_folders)
