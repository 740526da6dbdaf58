"""What differs between two snapshots."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.stretches import moves_in, with_work_of_others
from teamrun.activities.git.text import readable
from teamrun.domain.snapshot import Change, ReadOnlyFindings, Snapshot
from teamrun.domain.spans import Span

_COMPARE = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
_PATCH = ("--patch", "--no-color", "--no-ext-diff", "--no-textconv")
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Diff:
    changes: list[Change]
    patch: str | None
    """None when it is over the limit."""


def changes(root: Path, before: Snapshot, after: Snapshot) -> list[Change]:
    """A renamed file is a deletion and an addition."""
    return diff(root, before, after, limit=0).changes


@explained
def diff(root: Path, before: Snapshot, after: Snapshot, limit: int | None = None) -> Diff:
    """`root` is any checkout of the repository, so this works after the snapshots' own is gone."""
    if before.tree == after.tree:
        return Diff([], "")
    repository = locate(root)
    room = sys.maxsize if limit is None else limit
    with repository.stream(*_COMPARE, *(_PATCH if room else ()), before.tree, after.tree, "--") as process:
        output = cast("io.BufferedReader", process.stdout)
        listed = []
        while output.peek(1).startswith(b":"):
            header, path = _record(output), _record(output)
            listed.append(Change(status=header[-1:].decode(), path=readable(path)))
        output.read(1)
        patch = bytearray()
        while chunk := output.read1(_CHUNK):
            patch += chunk
            if len(patch) > room:
                return Diff(listed, None)
        complaint = process.communicate()[1]
        if process.returncode:
            raise repository.failure("diff-tree", readable(complaint).strip())
    return Diff(listed, readable(bytes(patch)) if room else None)


@explained
def inspect_read_only(before: Snapshot, after: Snapshot) -> ReadOnlyFindings:
    """What others committed or checked out meanwhile does not count.

    A file that existed in `before` counts as tracked, whether or not it was ever committed.
    """
    repository, span = locate(after.root), Span(before=before, after=after, read_only=True)
    found = changes(repository.root, with_work_of_others(repository, span), after)
    return ReadOnlyFindings(
        tracked=[change for change in found if change.status != "A"],
        untracked=[change.path for change in found if change.status == "A"],
        head_moved=any(move.may_be_taken_back for move in moves_in(repository, span)),
    )


def _record(output: io.BufferedReader) -> bytes:
    record = b""
    while ahead := output.peek(1):
        end = ahead.find(b"\0")
        if end >= 0:
            return record + output.read(end + 1)[:-1]
        record += output.read(len(ahead))
    return record
