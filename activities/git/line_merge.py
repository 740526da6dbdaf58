"""The three-way merge of one file.

Git's own merge refuses two changes that merely touch, such as two lines added one after the other.
Here changes conflict only if they are to the same lines, or add different lines at the same place.
"""

import io
import re
from typing import NamedTuple

from teamrun.activities.git import objects
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository

_COMPARE = (
    *("diff", "--unified=0", "--inter-hunk-context=0", "--diff-algorithm=histogram", "--no-indent-heuristic"),
    *("--no-color", "--no-ext-diff", "--no-textconv"),
)
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_REGULAR = {objects.FILE, objects.EXECUTABLE}


class _Edit(NamedTuple):
    """`text` takes the place of the base's lines from `start` up to `end`."""

    start: int
    end: int
    text: bytes


def merge_entries(repository: Repository, base: Entry, one: Entry, other: Entry) -> Entry | None:
    """`base` with both sides' changes, or None if they conflict."""
    if whole := _unless_both_changed(base, one, other):
        return whole
    if objects.mode_of(base) == objects.ABSENT:
        base = f"{objects.FILE} {objects.store_bytes(repository, b'')}"
    modes = [objects.mode_of(entry) for entry in (base, one, other)]
    if not _REGULAR.issuperset(modes):
        return None
    blobs = [objects.id_of(entry) for entry in (base, one, other)]
    blob = _unless_both_changed(*blobs) or _merge_blobs(repository, *blobs)
    return blob and f"{_unless_both_changed(*modes)} {blob}"


def _unless_both_changed(base: str, one: str, other: str) -> str | None:
    if one in {base, other}:
        return other
    return one if other == base else None


def _merge_blobs(repository: Repository, base: str, one: str, other: str) -> str | None:
    ours, theirs = _edits(repository, base, one), _edits(repository, base, other)
    if not (ours and theirs):  # git shows no lines of a binary file
        return None
    edits: list[_Edit] = []
    for edit in sorted({*ours, *theirs}, key=lambda each: (each.start, each.end, len(each.text))):
        if edits and edit.start == edit.end == edits[-1].start:
            if b"\n" + edits.pop().text not in b"\n" + edit.text:  # else one side has only added more there
                return None
        elif edits and edit.start < edits[-1].end:
            return None
        edits.append(edit)
    lines, pieces, done = _lines(repository, base), list[bytes](), 0
    for edit in edits:
        pieces += [*lines[done : edit.start], edit.text]
        done = edit.end
    pieces = [piece for piece in (*pieces, *lines[done:]) if piece]
    if not all(piece.endswith(b"\n") for piece in pieces[:-1]):
        return None
    return objects.store_bytes(repository, b"".join(pieces))


def _edits(repository: Repository, base: str, changed: str) -> list[_Edit]:
    hunks = _HUNK.findall(repository.run(*_COMPARE, base, changed))
    lines = _lines(repository, changed) if hunks else []
    return [_Edit(*_range(*hunk[:2]), b"".join(lines[slice(*_range(*hunk[2:]))])) for hunk in hunks]


def _range(first: bytes, count: bytes) -> tuple[int, int]:
    """A hunk counts lines from 1, and names the line before an empty range."""
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)
    return start, start + length


def _lines(repository: Repository, blob: str) -> list[bytes]:
    return io.BytesIO(repository.run("cat-file", "blob", blob)).readlines()
