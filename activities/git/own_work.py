"""A run's own work: what changed within its spans, also inside one file."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.replay import File, Replay
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import recall
from teamrun.activities.git.stretches import Stretch, edited_tree, stretches
from teamrun.activities.git.text import is_within, overlapping, readable, some_of
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span, Trail

_ASIDE_REMEDY = "Commit the work yourself, on the branch that is to have it."


class MixedWorkError(GitError):
    """The run and someone else changed the same lines."""


@dataclass(frozen=True)
class Work:
    """Two trees that differ by the run's work alone."""

    before: Snapshot
    after: Snapshot
    mixed: list[str]
    """Files where a step changed lines of someone else's. They show only the run's changes from then on."""


@dataclass(frozen=True)
class Share:
    """What of a workspace's changes a commit may hold."""

    entries: dict[str, Entry]
    dirty_before: set[str]
    """Changed by the run, but ignored before it, a draft of a person's that it moved, or inside a submodule."""
    of_others: set[str]
    """With changes that no step made."""


def standing(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if not span.undone]


@explained
def own_work(root: Path, trail: Trail, now: Snapshot) -> Work:
    """`root` is any checkout of the repository."""
    repository, baseline = locate(root), trail.baseline
    found = stretches(repository, baseline, standing(trail.spans), now)
    if all(stretch.own for stretch in found):
        return Work(baseline, now, [])
    replay = Replay(repository)
    for stretch in found:
        replay.play(stretch)
    mixed = {path: file.first for path, file in replay.touched.items() if file.mixed}
    wanted = {path: file.wanted for path, file in replay.touched.items()}
    before, after = (edited_tree(repository, baseline.tree, entries) for entries in (mixed, wanted))
    return Work(Snapshot(root=now.root, tree=before), Snapshot(root=now.root, tree=after), sorted(map(readable, mixed)))


@explained
def has_uncommitted_work(root: Path, trail: Trail, now: Snapshot) -> bool:
    repository, work = locate(root), own_work(root, trail, now)
    changed = objects.compare(repository, work.before.tree, work.after.tree)
    return not changed.keys().isdisjoint(recall(repository, now).details.dirty)


def share_on_baseline(repository: Repository, trail: Trail, now: Snapshot) -> Share:
    """For a commit on top of the one that the run started from."""
    replay = _replay(repository, trail, standing(trail.spans), now, follows_head=False)
    paths = {path for path, file in replay.touched.items() if _is_changed(file)}
    return _share(repository, trail, now, replay, paths, _ASIDE_REMEDY)


def share_on_head(repository: Repository, trail: Trail, now: Snapshot) -> Share:
    """For a commit on top of HEAD, which may hold some of the work already."""
    # Where a step committed and was rewound, it takes a commit to undo that.
    undoes_commits = any(span.undone and span.before.head != span.after.head for span in trail.spans)
    replay = _replay(
        repository, trail, trail.spans if undoes_commits else standing(trail.spans), now, follows_head=True
    )
    uncommitted = objects.compare(repository, now.head, now.tree)
    dirty = uncommitted.keys() & recall(repository, now).details.dirty
    paths = {path for path, file in replay.touched.items() if path in dirty and file.wanted != uncommitted[path][0]}
    share = _share(repository, trail, now, replay, paths, "Commit them yourself, then try again.")
    return Share(share.entries, share.dirty_before, share.of_others & dirty)


def _is_changed(file: File) -> bool:
    return file.mixed or file.wanted != file.first


def _replay(
    repository: Repository, trail: Trail, spans: Sequence[Span], now: Snapshot, *, follows_head: bool
) -> Replay:
    baseline, replay = trail.baseline, Replay(repository)
    committed = baseline.model_copy(update={"tree": baseline.head or objects.empty_tree(repository)})
    replay.play(Stretch(committed, baseline, own=False))
    if trail.begins_with_set_up:  # half of a lock file is of no use
        for path in replay.files.keys() & objects.compare(repository, baseline.tree, now.tree).keys():
            replay.files[path].wanted = replay.files[path].actual
    for stretch in stretches(repository, baseline, spans, now):
        replay.play(stretch)
        if follows_head:
            replay.follow_head(stretch)
    return replay


def _share(  # noqa: PLR0913, PLR0917
    repository: Repository, trail: Trail, now: Snapshot, replay: Replay, paths: set[str], remedy: str
) -> Share:
    before, after = recall(repository, trail.baseline).details, recall(repository, now).details
    touched, dirty = replay.touched, set(before.dirty)
    drafts = {path for path in dirty & replay.files.keys() if not objects.is_blob(replay.files[path].first)}
    out_of_reach = {*before.ignored, *after.inner_folders}
    kept_out = {path for path in touched if is_within(path, out_of_reach)}
    kept_out |= {path for path, file in touched.items() if not drafts.isdisjoint(file.moved_from)}
    kept_out |= overlapping(touched.keys() - dirty, dirty)  # a file in place of a person's folder, or the reverse
    refuse_mixed([path for path in paths - kept_out if touched[path].mixed], remedy)
    entries = {path: touched[path].wanted for path in paths - kept_out}
    since = objects.compare(repository, trail.baseline.tree, now.tree).keys()
    others = {path for path in since - kept_out if (file := replay.files.get(path)) and file.wanted != file.actual}
    return Share(entries, kept_out & since & set(after.dirty), others)


def refuse_mixed(paths: Collection[str], remedy: str) -> None:
    if paths:
        raise MixedWorkError(
            f"The run's changes cannot be told apart from changes that it did not make, in {some_of(paths)}. "
            f"Nothing was done. {remedy}"
        )
