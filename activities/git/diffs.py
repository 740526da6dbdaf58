"""What differs between two snapshots."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from teamrun.activities.git import objects
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.stretches import edited_tree, moves_in, with_work_of_others
from teamrun.activities.git.text import join_records, readable
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.snapshot import Change, ReadOnlyFindings, Snapshot
from teamrun.domain.spans import Span

_COMPARE = ("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none")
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
def diff(root: Path, before: Snapshot, after: Snapshot, limit: int | None = None, *, renames: bool = False) -> Diff:
    """`root` is any checkout of the repository, so this works after the snapshots' own is gone."""
    if before.tree == after.tree:
        return Diff([], "")
    repository = locate(root)
    room = sys.maxsize if limit is None else limit
    options = ["--find-renames" if renames else "--no-renames", *(_PATCH if room else ())]
    with repository.stream(*_COMPARE, *options, before.tree, after.tree, "--") as process:
        output = cast("io.BufferedReader", process.stdout)
        listed = []
        while output.peek(1).startswith(b":"):
            status, path = _record(output).split()[-1][:1].decode(), _record(output)
            listed.append(Change(status=status, path=readable(_record(output) if status == "R" else path)))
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
def progress(root: Path, earlier: tuple[str, str], now: tuple[str, str]) -> tuple[str, str]:
    """Two trees that differ by how a piece of work has changed. Each version of it is the two trees around it.

    A file that neither version touches is left out, since whatever became of it is someone else's doing.
    """
    repository = locate(root)
    if not all(repository.resolve(f"{tree}^{{tree}}") for tree in earlier):
        raise NotFoundError("The repository no longer has that version of the work. Look at all its changes instead.")
    ours = objects.compare(repository, *earlier).keys() | objects.compare(repository, *now).keys()
    changed = objects.compare(repository, earlier[1], now[1])
    others = {path: new for path, (_, new) in changed.items() if path not in ours}
    return edited_tree(repository, earlier[1], others), now[1]


@explained
def text_of(root: Path, tree: str, path: str, limit: int) -> str:
    repository, name = locate(root), f"{tree}:{path}"
    question = b"" if "\0" in path else join_records([name])
    about = repository.attempt("cat-file", "--batch-check", "-z", feed=question).output.split()
    if about[1:2] != [b"blob"] or not about[-1].isdigit():
        raise NotFoundError(f"That version of the work has no file {path!r}. Take the path from its diff.")
    if int(about[2]) > limit:
        raise BadInputError(f"{path} is over {limit >> 20} MiB, too large to show whole. Open it in the workspace.")
    return readable(repository.run("cat-file", "blob", about[0].decode()))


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
