"""Works out how to take some spans back, and keep all that was done before, between and after them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from teamrun.activities.git import objects
from teamrun.activities.git.details import Position, store_details
from teamrun.activities.git.exact_bytes import ExactBytes
from teamrun.activities.git.head_moves import moves_between
from teamrun.activities.git.large_files import stand_ins
from teamrun.activities.git.own_work import refuse_mixed
from teamrun.activities.git.replay import File, Replay
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.rollback import plan
from teamrun.activities.git.snapshots import Capture, inner_repository, recall
from teamrun.activities.git.stretches import edited_tree, stretches
from teamrun.activities.git.text import joined, readable
from teamrun.domain.snapshot import Change, Snapshot
from teamrun.domain.spans import Reversal, Span, in_order

_REMEDY = "Take the later changes out of those files and try again, or fork the run from that step instead."


@explained
def reversal_of(spans: Sequence[Span], now: Snapshot, shared: Sequence[Span] = (), *, heads: bool = False) -> Reversal:
    """In the `shared` spans another run was at work too.

    With `heads`, HEAD goes back where a read-only step moved it and nobody has since. Any other commit stays,
    since it may be a person's, or pushed, and its undoing shows as uncommitted work.
    """
    repository, spans = locate(now.root), in_order(spans)
    repository.refuse_if_busy()
    found, replay = recall(repository, now), Replay(repository)
    for stretch in reversed(stretches(repository, spans[0].before if spans else now, spans, now)):
        replay.play(stretch.backwards())
    mixed = {path for path, file in replay.touched.items() if file.mixed}
    mixed.update(*(objects.compare(repository, span.before.tree, span.after.tree) for span in shared))
    files = {path: file for path, file in replay.touched.items() if file.wanted != file.first}
    tree = edited_tree(repository, now.tree, {path: file.wanted for path, file in files.items()})
    differences = objects.compare(repository, tree, now.tree)
    mixed |= differences.keys() - files.keys()  # a file would take the place of somebody's folder

    ends = [(recall(repository, span.before), recall(repository, span.after)) for span in reversed(spans)]
    ignored = sorted({*found.details.ignored, *chain.from_iterable(before.details.ignored for before, _ in ends)})
    exact = ExactBytes(repository, found.details)
    exact.take_back_conversions(((before.details, after.details) for before, after in ends), replay.files)
    mixed |= {path for path, file in files.items() if not exact.choose(path, file)}
    refuse_mixed(mixed, _REMEDY)
    positions = _positions(repository, found, ends, files, heads=heads)
    details = replace(found.details, positions=positions, dirty=sorted(exact.dirty), raw=exact.raw, ignored=ignored)
    top = details.positions[""]
    place = {"head": top.head, "branch": top.branch and readable(top.branch)}
    goal = now.model_copy(update={"tree": tree, "details": store_details(repository, details), **place})
    return _described(repository, found, Capture(goal, details), differences)


def _described(
    repository: Repository, found: Capture, goal: Capture, differences: dict[str, tuple[objects.Entry, objects.Entry]]
) -> Reversal:
    def status(path: str) -> str:
        old, new = map(objects.is_blob, differences[path]) if path in differences else (True, True)
        return "M" if old == new else "D" if old else "A"

    raw = {path for path, _ in found.details.raw.items() ^ goal.details.raw.items()}
    written = plan(repository, found, goal).keys() & (differences.keys() | raw)
    large = stand_ins(repository, {path: old for path, (old, _) in differences.items()})
    head, start = found.snapshot.head, goal.snapshot.head
    gone = (head, *(("--not", start) if start else ())) if head and head != start else ()
    log = repository.run("rev-list", "--no-commit-header", "--format=%h %s", *gone, "--") if gone else b""
    return Reversal(
        found=found.snapshot,
        goal=goal.snapshot,
        discarded=[Change(status=status(path), path=readable(path)) for path in sorted(written)],
        commits=readable(log).splitlines(),
        large=sorted(map(readable, large | (found.details.large.keys() & differences.keys()))),
    )


def _positions(
    repository: Repository,
    found: Capture,
    ends: Sequence[tuple[Capture, Capture]],
    files: dict[str, File],
    *,
    heads: bool,
) -> dict[str, Position]:
    """HEAD and the index of the checkout, and of each repository that was inside it all along."""
    positions = {
        folder: replace(position, staged=dict(position.staged))
        for folder, position in found.details.positions.items()
        if all(folder in before.details.positions or folder not in after.details.positions for before, after in ends)
    }
    for before, after in ends:
        for folder, owner, then, later in pairs(repository, before, after):
            if not (position := positions.get(folder)):
                continue
            for path in then.staged | later.staged:
                if position.staged.get(path) == later.staged.get(path):
                    position.staged.pop(path, None)
                    position.staged |= {path: then.staged[path]} if path in then.staged else {}
            if heads and _may_move_back(owner, position, (then, later), (before.snapshot, after.snapshot)):
                position.head, position.branch = then.head, then.branch
    for folder, position in positions.items():  # a file that somebody staged whole goes back in the index too
        for path, (committed, staged) in position.staged.items():
            file = files.get(joined(folder, path))
            if file and staged == file.first:
                position.staged[path] = [committed, file.wanted]
    return positions


def _may_move_back(
    owner: Repository, now: Position, positions: tuple[Position, Position], times: tuple[Snapshot, Snapshot]
) -> bool:
    then, later = positions
    moves = moves_between(owner, then, later, times[0].taken_at, times[1].taken_at)
    tip = owner.resolve(f"refs/heads/{then.branch}") if moves and then.branch else then.head
    is_untouched = (now.head, now.branch) == (later.head, later.branch) and tip in {then.head, *(m.new for m in moves)}
    return is_untouched and all(move.may_be_taken_back for move in moves)


def pairs(repository: Repository, old: Capture, new: Capture) -> Iterator[tuple[str, Repository, Position, Position]]:
    for folder, position in old.details.positions.items():
        if folder in new.details.positions and (owner := inner_repository(repository, folder)):
            yield folder, owner, position, new.details.positions[folder]
