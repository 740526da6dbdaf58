"""Cuts the time from one snapshot to another into stretches: the run's own, and everyone else's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from teamrun.activities.git import objects
from teamrun.activities.git.details import Position
from teamrun.activities.git.head_moves import Move, moves_between
from teamrun.activities.git.line_merge import merge_entries
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.snapshots import inner_repository
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span, in_order


@dataclass(frozen=True)
class Stretch:
    start: Snapshot
    end: Snapshot
    own: bool

    @property
    def moves_head(self) -> bool:
        return self.start.head != self.end.head

    def backwards(self) -> "Stretch":
        return Stretch(self.end, self.start, self.own)


def stretches(repository: Repository, start: Snapshot, spans: Iterable[Span], end: Snapshot) -> list[Stretch]:
    """Steps that follow each other with nothing between them make one stretch, and cost no git command."""
    found: list[Stretch] = []
    for stretch in _each(repository, start, spans, end):
        if stretch.start.tree == stretch.end.tree and not (stretch.moves_head or stretch.own):
            continue
        if found and found[-1].own and stretch.own:
            found[-1] = Stretch(found[-1].start, stretch.end, own=True)
        else:
            found.append(stretch)
    return found


def _each(repository: Repository, start: Snapshot, spans: Iterable[Span], end: Snapshot) -> Iterator[Stretch]:
    for span in in_order(spans):
        yield Stretch(start, span.before, own=False)
        before = with_work_of_others(repository, span)
        yield Stretch(span.before, before, own=False)
        yield Stretch(before, span.after, own=True)
        start = span.after
    yield Stretch(start, end, own=False)


def moves_in(repository: Repository, span: Span) -> list[Move]:
    before, after = span.before, span.after
    old, new = Position(before.head, before.branch), Position(after.head, after.branch)
    if old == new or before.root != after.root:
        return []
    checkout = inner_repository(repository, after.root)
    if checkout is None:  # a worktree's reflog goes with it
        return [Move(before.head, after.head, "")]
    return moves_between(checkout, old, new, before.taken_at, after.taken_at)


def with_work_of_others(repository: Repository, span: Span) -> Snapshot:
    """The span's start, as if all that others brought in through git meanwhile had been there already."""
    before = span.before
    for move in moves_in(repository, span):
        if move.brings_work_in or (span.read_only and not move.may_be_taken_back):
            tree = _across(repository, before, move, span.after)
            before = before.model_copy(update={"tree": tree, "head": move.new, "branch": span.after.branch})
    return before


def _across(repository: Repository, before: Snapshot, move: Move, after: Snapshot) -> str:
    moved = objects.compare(repository, move.old, move.new)
    dirty = objects.compare(repository, move.old, before.tree)
    # A file may also differ from `before` because the step has committed it.
    still_dirty = {
        *objects.compare(repository, move.new, after.tree),
        *objects.compare(repository, before.head, move.old),
    }
    entries = {}
    for path, (old, new) in moved.items():
        if objects.GITLINK in {objects.mode_of(old), objects.mode_of(new)}:
            continue  # a snapshot holds a submodule's files, not its pointer
        if path in dirty and path in still_dirty:
            entries[path] = merge_entries(repository, old, dirty[path][1], new) or dirty[path][1]
        else:
            entries[path] = new
    return edited_tree(repository, before.tree, entries)


def edited_tree(repository: Repository, tree: str | None, entries: dict[str, objects.Entry]) -> str:
    if tree and not entries:
        return tree
    with objects.scratch_index() as index:
        repository.run("read-tree", tree or "--empty", index=index)
        objects.set_entries(repository, index, entries)
        return repository.run("write-tree", index=index, env=objects.DURABLY).decode().strip()
