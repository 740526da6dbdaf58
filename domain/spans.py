"""When a run was at work. What changed within its spans is its work, and what changed between them is not."""

from collections.abc import Iterable

from teamrun.domain.model import Model
from teamrun.domain.snapshot import Change, Snapshot


class Span(Model):
    """A workspace before and after a step worked in it."""

    before: Snapshot
    after: Snapshot
    read_only: bool = False
    """The step was not to write, so a commit made meanwhile is its own only if it bears the step's mark."""
    undone: bool = False
    """It was taken back, or is itself the taking back of others."""


class Trail(Model):
    """All that tells a run's work from everyone else's."""

    baseline: Snapshot
    branch: str | None
    """The one that the work may be committed to. None: a detached head."""
    spans: list[Span]
    begins_with_set_up: bool = False
    """What the baseline has uncommitted is no person's: the set-up command wrote it, in a new worktree."""


class Reversal(Model):
    """Working it out changes nothing, and carrying it out may be repeated."""

    found: Snapshot
    goal: Snapshot
    discarded: list[Change]
    """As the steps made them: a file that they added is deleted."""
    commits: list[str] = []
    """Those that leave the branch, each with its subject."""
    large: list[str] = []
    """Untracked files that are too large for a checkpoint, and so stay as they are."""


class TakenBack(Model):
    """A rewind, a restore or an undo, as it is kept for the next undo."""

    number: int
    """Its place among the run's visits and commands."""
    visit: int
    """The read-only visit that was restored. For a rewind, the visit that names the checkpoint from before it."""
    is_restore: bool = False
    reversals: list[Reversal] = []
    steps: list[str] = []
    """Those that it undoes, in words."""
    notes: list[str] = []
    done: list[Span] = []
    """What it changed in each workspace."""
    is_done: bool = False


class Rest(Model):
    """A time in which nobody worked on a visit, as it waited for a person or for a usage limit."""

    visit: int
    since: Snapshot
    until: Snapshot


def without_rests(span: Span, rests: Iterable[Rest]) -> list[Span]:
    pieces = []
    for rest in sorted(rests, key=lambda each: each.until.taken_at):
        if rest.until.taken_at < span.after.taken_at:
            if rest.since.taken_at >= span.before.taken_at:  # else it went on waiting after an earlier request
                pieces.append(span.model_copy(update={"after": rest.since}))
            span = span.model_copy(update={"before": rest.until})
    return [*pieces, span]


def in_order(spans: Iterable[Span]) -> list[Span]:
    """From first to last, with those that overlap, as parallel steps do, joined into one."""
    ordered: list[Span] = []
    for span in sorted(spans, key=lambda each: each.before.taken_at):
        if ordered and span.before.taken_at and span.before.taken_at < ordered[-1].after.taken_at:
            first = ordered.pop()
            after = max(first.after, span.after, key=lambda each: each.taken_at)
            ordered.append(Span(before=first.before, after=after, read_only=first.read_only and span.read_only))
        else:
            ordered.append(span)
    return ordered


def shared_with(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    """The times when one of `others` was at work in the same place as one of `spans`."""
    shared, theirs = [], list(others)
    for span in spans:
        for other in theirs:
            before = max(span.before, other.before, key=lambda each: each.taken_at)
            after = min(span.after, other.after, key=lambda each: each.taken_at)
            if before.taken_at < after.taken_at and span.before.root == other.before.root and not other.read_only:
                shared.append(Span(before=before, after=after))
    return shared
