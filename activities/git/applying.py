"""Writes a merged tree's changes over a checkout's files, and leaves them uncommitted."""

import time
from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.bringing import ignored_among
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.files import holds, in_the_way, write_files
from teamrun.activities.git.index import edit_index
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.refs import keep
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.snapshots import Capture, capture, recall
from teamrun.activities.git.text import is_within, overlapping, readable, some_of
from teamrun.domain.candidates import Combined
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span
from teamrun.store.files import write_atomically


@explained
def apply(run: str, combined: Combined, journal: Path, *, insist: bool = False) -> Span | None:
    """Returns the workspace before and after, or None if it has changed since the merge and nothing was done.

    With `insist`, only a change to the same files stops it. `journal` is this landing's own, and outlasts a kill.
    """
    repository = locate(combined.base.root)
    with repository.exclusively(repository.root):
        differences = objects.compare(repository, combined.base.tree, combined.files.tree)
        entries = {path: new for path, (_, new) in differences.items()}
        done = journal.with_suffix(".done")
        if done.exists():
            return Span.model_validate_json(done.read_bytes())
        repository.refuse_if_busy()
        if is_resumed := journal.exists():
            before = recall(repository, Snapshot.model_validate_json(journal.read_bytes()))
        else:
            before = _timed(repository)
            since = objects.compare(repository, combined.base.tree, before.snapshot.tree).keys()
            if since and (not insist or overlapping(entries, since)):
                return None
            _require_room(repository, before, entries)
            keep(run, before.snapshot)
            write_atomically(journal, before.snapshot.model_dump_json())
        # Our half-written files cannot be told from edits made since, so they are all saved.
        write_changes(run, repository, before, entries, saves_all=is_resumed)
        span = Span(before=before.snapshot, after=_timed(repository).snapshot)
        keep(run, span.after)
        write_atomically(done, span.model_dump_json())
        return span


def _timed(repository: Repository) -> Capture:
    began, now = time.time(), capture(repository)
    return Capture(now.snapshot.model_copy(update={"taken_at": began}), now.details)


def _require_room(repository: Repository, now: Capture, entries: Mapping[str, Entry]) -> None:
    ignored_now = set(now.details.ignored)
    ignored = {path for path in in_the_way(repository, entries) if is_within(path, ignored_now)}
    if clashes := {path for path in ignored if not holds(repository, path, entries.get(path, ""))}:
        raise GitError(
            f"The merge would overwrite ignored files in {readable(str(repository.root))}: {some_of(clashes)}. "
            "Nothing was changed. Move them out of the way and try again."
        )


def write_changes(
    run: str, repository: Repository, now: Capture, entries: Mapping[str, Entry], *, saves_all: bool
) -> None:
    """What no snapshot holds is saved before it is replaced."""
    doomed, unkept = in_the_way(repository, entries), {*now.details.large, *now.details.ignored}
    Saves(run, repository).files([path for path in doomed if saves_all or is_within(path, unkept)])
    inner = now.details.inner_folders
    write_files(repository, entries, doomed, inner_folders=inner)
    # An ignored file that was added by force is work, and stays in sight only through the index.
    written = [path for path, entry in entries.items() if objects.is_blob(entry) and not is_within(path, inner)]
    edit_index(repository, {path: entries[path] for path in ignored_among(repository, written)})
