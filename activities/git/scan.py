"""Finds how the files of one repository differ from its index, with a scratch copy of that.

The user's index is only ever read. So that a scan need not read every file again, our refreshed copy of that index is
remembered, and so are the blobs of dirty files that have not been touched since.
"""

import os
import re
import stat
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from teamrun.activities.git import large_files, objects
from teamrun.activities.git.details import Position
from teamrun.activities.git.disk import Signature, facts_of, signature
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import WORKTREES, Repository
from teamrun.activities.git.status import Status, read_status
from teamrun.activities.git.text import join_records

# In `ls-files -v --stage`: a tag other than H (assume-unchanged, skip-worktree), or a submodule.
_UNUSUAL_ENTRY = re.compile(rb"\0(?=[a-zS]|. 160000)(.) (\d+) [^\t]+\t([^\0]+)")
_SETTLING_NS = 1_000_000_000


class _Stored(NamedTuple):
    signature: Signature
    entry: Entry
    raw: str | None


class _Index(NamedTuple):
    signature: Signature
    copy: tuple[bytes, int]
    submodules: set[str]
    hidden: set[str]


@dataclass
class _Memory:
    index: _Index | None = None
    files: dict[str, _Stored] = field(default_factory=dict)
    large: dict[str, _Stored] = field(default_factory=dict)
    conversion: object = None
    """Changes with the attributes, which decide what blob a file becomes."""


@dataclass
class Scan:
    position: Position
    dirty: set[str]
    ignored: set[str]
    raw: dict[str, str] = field(default_factory=dict)
    nested: set[str] = field(default_factory=set)
    """Folders that are repositories of their own."""
    unreadable: set[str] = field(default_factory=set)
    large: dict[str, Entry] = field(default_factory=dict)


@lru_cache(maxsize=128)
def _memory(_repository: Repository) -> _Memory:
    return _Memory()


def forget(repository: Repository) -> None:
    memory = _memory(repository)
    memory.index, memory.files, memory.large = None, {}, {}


def scan(repository: Repository, index: Path) -> Scan:
    status, submodules, hidden = _survey(repository, index)
    found = Scan(status.position, status.present | status.deleted | hidden, status.ignored - {WORKTREES})
    entries = dict.fromkeys(status.deleted, objects.absent(repository))
    files: dict[str, Signature] = {}
    large: dict[str, Signature] = {}
    top = f"{repository.root}/"
    for path in (status.present | status.untracked | submodules | hidden) - (status.deleted - status.untracked):
        facts = facts_of(top + path)
        if facts is None or path.startswith(f"{WORKTREES}/"):
            entries[path] = objects.absent(repository)
        elif path in status.untracked and _is_large(top + path, facts):
            large[path] = signature(facts)
        elif stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
            files[path] = signature(facts)
        elif os.path.lexists(f"{top}{path}/.git"):
            found.nested.add(path)
        elif path not in submodules:
            entries[path] = objects.absent(repository)
    found.large = _stand_ins(repository, large)
    found.dirty |= large.keys()
    _take_files(repository, index, files, entries | found.large, found)
    return found


def _is_large(path: str, facts: os.stat_result) -> bool:
    return facts.st_size > large_files.LARGE_BYTES and stat.S_ISREG(facts.st_mode) and not _is_unreadable(path)


def _untouched(remembered: dict[str, _Stored], files: dict[str, Signature]) -> dict[str, _Stored]:
    return {path: known for path, known in remembered.items() if files.get(path) == known.signature}


def _settled(stored: dict[str, _Stored], read_at: int) -> dict[str, _Stored]:
    """A younger file could change again without its times changing, so it is not remembered."""
    return {path: known for path, known in stored.items() if known.signature[0] < read_at - _SETTLING_NS}


def _stand_ins(repository: Repository, files: dict[str, Signature]) -> dict[str, Entry]:
    memory, began = _memory(repository), time.time_ns()
    found = _untouched(memory.large, files)
    for path in files.keys() - found.keys():
        found[path] = _Stored(files[path], large_files.stand_in_for(repository, path), None)
    memory.large = _settled(found, began)
    return {path: known.entry for path, known in found.items()}


def _survey(repository: Repository, index: Path) -> tuple[Status, set[str], set[str]]:
    memory = _memory(repository)
    if not (facts := facts_of(repository.own_folder / "index")):
        return read_status(repository, index), set(), set()
    known, base = memory.index, signature(facts)
    if known and known.signature == base:
        objects.write_dated(index, *known.copy)
        submodules, hidden = known.submodules, known.hidden
    else:
        objects.write_dated(index, *objects.read_dated(repository.own_folder / "index"))
        submodules, hidden = _reveal(repository, index)
    status = read_status(repository, index)
    memory.index = _Index(base, objects.read_dated(index), submodules, hidden)
    return status, submodules, hidden


def _reveal(repository: Repository, index: Path) -> tuple[set[str], set[str]]:
    """Finds the submodules, and clears the marks that tell git not to look at a file."""
    listing = b"\0" + repository.run("ls-files", "-z", "-v", "--stage", index=index)
    submodules, hidden = set(), set()
    for tag, mode, name in _UNUSUAL_ENTRY.findall(listing):
        path = os.fsdecode(name)
        if mode.decode() == objects.GITLINK:
            submodules.add(path)
        # A sparse checkout's absent files are not deletions.
        elif tag == b"h" or (tag in b"sS" and os.path.lexists(repository.root / path)):
            hidden.add(path)
    if hidden:
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            repository.run("update-index", option, "-z", "--stdin", feed=join_records(hidden), index=index)
    return submodules, hidden


def _take_files(
    repository: Repository, index: Path, files: dict[str, Signature], entries: dict[str, Entry], found: Scan
) -> None:
    memory, began = _memory(repository), time.time_ns()
    attributes = {path: files.get(path) for path in (*files, *entries) if path.endswith(".gitattributes")}
    conversion = (found.position.head, attributes)
    stored = _untouched(memory.files if memory.conversion == conversion else {}, files)
    new = files.keys() - stored.keys()
    found.unreadable = {path for path in new if _is_unreadable(f"{repository.root}/{path}")}
    fresh = {path: files[path] for path in sorted(new - found.unreadable)}
    entries = {path: entry for path, entry in entries.items() if path not in fresh}
    objects.set_entries(repository, index, entries | {path: known.entry for path, known in stored.items()}, fresh)
    stored |= _read_back(repository, index, fresh) if fresh else {}
    memory.files, memory.conversion = _settled(stored, began), conversion
    found.dirty |= stored.keys()
    found.raw = {path: known.raw for path, known in stored.items() if known.raw}


def _read_back(repository: Repository, index: Path, files: dict[str, Signature]) -> dict[str, _Stored]:
    listed = objects.read_entries(repository, index, files)
    entries = {path: listed[path] for path in files if path in listed}
    raw = objects.store_files(repository, [path for path in entries if _was_converted(repository, path, entries[path])])
    return {path: _Stored(files[path], entry, raw.get(path)) for path, entry in entries.items()}


def _was_converted(repository: Repository, path: str, entry: Entry) -> bool:
    try:
        is_file = objects.mode_of(entry) != objects.SYMLINK
        return is_file and objects.id_of_file(repository, path) != objects.id_of(entry)
    except FileNotFoundError:
        return False


def _is_unreadable(path: str) -> bool:
    return not os.access(path, os.R_OK) and Path(path).exists() and not Path(path).is_symlink()
