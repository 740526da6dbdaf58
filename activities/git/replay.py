"""Goes through a workspace's stretches, and makes only the run's own changes.

Forwards, that gives the run's work without anyone else's. Backwards, it gives everyone else's without the run's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from teamrun.activities.git import objects
from teamrun.activities.git.line_merge import merge_entries
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.stretches import Stretch
from teamrun.activities.git.text import split_records
from teamrun.domain.snapshot import Snapshot

Differences = Mapping[str, tuple[Entry, Entry]]


@dataclass
class File:
    """One path that some stretch has changed."""

    first: Entry
    actual: Entry
    """What the workspace held, as far as the replay has come."""
    wanted: Entry
    """What it would have held with the run's changes alone."""
    touched: bool = False
    """One of the run's own stretches has changed it."""
    mixed: bool = False
    """The run and someone else changed the same lines. `first` and `wanted` then start from there."""
    exact_in: Snapshot | None = None
    """The snapshot that holds `wanted` at this path, unless that came from a merge."""
    moved_from: set[str] = field(default_factory=set)
    earlier: dict[Entry, Entry] = field(default_factory=dict)
    """What was wanted when the workspace held each earlier version."""

    def want(self, entry: Entry | None, old: Entry, new: Entry) -> None:
        """`entry` is None where the change from `old` to `new` could not be merged."""
        if entry is None:
            self.first, self.mixed = old, True
        self.wanted = entry or new


@dataclass
class Replay:
    repository: Repository
    files: dict[str, File] = field(default_factory=dict)

    @property
    def touched(self) -> dict[str, File]:
        return {path: file for path, file in self.files.items() if file.touched}

    def play(self, stretch: Stretch) -> None:
        differences = objects.compare(self.repository, stretch.start.tree, stretch.end.tree)
        stays_on_branch = stretch.start.branch == stretch.end.branch
        for path, (old, new) in differences.items():
            file = self.files.setdefault(path, File(old, old, old))
            if not file.mixed:
                file.earlier[old] = file.wanted
            file.actual = new
            if stays_on_branch and not stretch.own and new in file.earlier:  # somebody has put it back
                file.wanted, file.mixed, file.exact_in = file.earlier[new], False, None
        if stretch.own:
            self._take(stretch, differences)

    def _take(self, stretch: Stretch, differences: Differences) -> None:
        sources = self._moves(stretch, differences)
        # Others' changes to a file go where the file goes.
        previous = {path: self.files[sources.get(path, path)].wanted for path in differences}
        for path, (old, new) in differences.items():
            file, source = self.files[path], sources.get(path)
            base = differences[source][0] if source else old
            merged = new if path in sources.values() else merge_entries(self.repository, base, previous[path], new)
            if source:
                file.moved_from |= {source, *self.files[source].moved_from}
                if merged is None or self.files[source].mixed:
                    merged = None
                    self.files[source].want(None, *differences[source])
            file.want(merged, old, new)
            file.touched, file.exact_in = True, stretch.end if file.wanted == new else None

    def _moves(self, stretch: Stretch, differences: Differences) -> dict[str, str]:
        """Where each file came from that the stretch moved, if it holds changes of others."""
        gone = {path for path, (old, new) in differences.items() if not objects.is_blob(new)}
        if not (shared := {path for path in gone if self.files[path].wanted != differences[path][0]}):
            return {}
        options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
        records = split_records(self.repository.run("diff-tree", *options, stretch.start.tree, stretch.end.tree, "--"))
        pairs = zip(records[1::3], records[2::3], strict=True)
        return {
            target: source
            for source, target in pairs
            if source in shared and self.files[target].wanted == differences[target][0]
        }

    def follow_head(self, stretch: Stretch) -> None:
        """After `play`, to want whatever was committed too: the result is then HEAD plus the run's changes."""
        moved = objects.compare(self.repository, stretch.start.head, stretch.end.head)
        uncommitted = objects.compare(self.repository, stretch.end.head, stretch.end.tree) if moved else {}
        start, end = stretch.start.head, stretch.end.head
        advanced = bool(moved and end and (not start or self.repository.contains(end, start)))
        for path, (old, new) in moved.items():
            actual = uncommitted[path][1] if path in uncommitted else new
            file = self.files.setdefault(path, File(old, actual, old))
            file.earlier = {new: new}
            if actual == new:
                file.wanted, file.mixed = new, False
            elif stretch.own and file.wanted == actual and (advanced or file.touched):
                file.touched = True
            else:
                file.want(merge_entries(self.repository, old, file.wanted, new), old, actual)
