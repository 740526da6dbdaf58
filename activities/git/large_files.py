"""Large untracked files, which a snapshot does not store.

Its tree holds a stand-in in the place of each: a few lines with the file's size and digest. So the tree changes
when the file does, and a diff names it. A stand-in must never reach the disk or a commit: whoever writes entries
of a snapshot passes them through `without_large_files` first, and whoever commits them through `with_content`.
"""

import hashlib
import os
import stat
from collections.abc import Mapping

from teamrun.activities.git import objects
from teamrun.activities.git.details import Details
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import join_records, overlapping, quoted, some_of

LARGE_BYTES = 10_000_000
_HEADING = "teamrun keeps no copy of this large untracked file.\n"
_STAND_IN = _HEADING + "bytes  {size:>20}\nsha256 {digest}\n"
_STAND_IN_BYTES = len(_STAND_IN.format(size=0, digest=hashlib.sha256().hexdigest()))


def stand_in_for(repository: Repository, path: str) -> Entry:
    with (repository.root / path).open("rb") as file:
        digest, facts = hashlib.file_digest(file, "sha256").hexdigest(), os.fstat(file.fileno())
        blob = objects.store_bytes(repository, _STAND_IN.format(size=file.tell(), digest=digest).encode())
    return f"{objects.EXECUTABLE if facts.st_mode & stat.S_IXUSR else objects.FILE} {blob}"


def stands_for(repository: Repository, path: str, entry: Entry) -> bool:
    """Whether the file is still the one that the stand-in describes."""
    return (repository.root / path).is_file() and stand_in_for(repository, path) == entry


def stand_ins(repository: Repository, entries: Mapping[str, Entry]) -> set[str]:
    """The paths of those entries that are stand-ins, from whichever snapshot."""
    blobs = {path: objects.id_of(entry) for path, entry in entries.items() if objects.is_blob(entry)}
    if not blobs:
        return set()
    names = join_records(blobs.values(), "\n")
    sizes = repository.line("cat-file", "--batch-check=%(objectsize)", "--buffer", feed=names).split("\n")
    fitting = (path for path, size in zip(blobs, sizes, strict=True) if size == str(_STAND_IN_BYTES))
    return {path for path in fitting if repository.run("cat-file", "blob", blobs[path]).startswith(_HEADING.encode())}


def without_large_files(repository: Repository, entries: Mapping[str, Entry], now: Details) -> dict[str, Entry]:
    """The entries that can be written: no stand-in, and none that would replace or delete a large file of `now`."""
    spared = stand_ins(repository, entries) | overlapping(entries, now.large.keys())
    return {path: entry for path, entry in entries.items() if path not in spared}


def with_content(repository: Repository, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """The entries for a commit: each stand-in gives way to its file, taken as `git add` would."""
    paths = sorted(stand_ins(repository, entries))
    if not paths:
        return dict(entries)
    if changed := [path for path in paths if not stands_for(repository, path, entries[path])]:
        raise GitError(
            f"These large files have changed since the run left them, and teamrun keeps no copy: {some_of(changed)}. "
            "Commit them yourself, then try again."
        )
    names = join_records(map(quoted, paths), "\n")
    blobs = repository.line("hash-object", "-w", "--stdin-paths", feed=names).split()
    return {**entries, **{p: f"{objects.mode_of(entries[p])} {blob}" for p, blob in zip(paths, blobs, strict=True)}}
