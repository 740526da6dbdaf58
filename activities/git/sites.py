"""The life of one worktree's folder: claimed, built, held, demolished.

A record in the git folder proves that a site is ours. It is written before the site is built and
deleted after the site is gone, so that any half-done state can be recognized and finished.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from teamrun.activities.git import folders, objects
from teamrun.activities.git.bringing import bring_included_files
from teamrun.activities.git.dependencies import is_in_dependencies
from teamrun.activities.git.disk import facts_of, remove_tree, signature
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.guards import bring_guards, check_out_filtered
from teamrun.activities.git.repository import ORIGIN_FILE, WORKTREES, Repository, locate
from teamrun.activities.git.snapshots import inner_repository
from teamrun.activities.git.text import joined, readable, split_records
from teamrun.domain.errors import TeamrunError
from teamrun.store.files import write_atomically

_STAND_IN = "tree {tree}\nauthor teamrun <> 0 +0000\ncommitter teamrun <> 0 +0000\n\nNo commit yet\n"


@dataclass
class Record:
    ready: bool = False
    """Until then nobody has been given the site, so it holds no work."""
    given: dict[str, Any] | None = None
    """The snapshot that it was last filled with."""
    start: str | None = None
    target: str | None = None
    inner: dict[str, str] = field(default_factory=dict)
    """For each folder that we made a worktree of a submodule, that submodule's git folder."""
    path: str | None = None
    """None for one that 0.2 made, in the project's .worktrees."""
    brought: dict[str, list[int]] = field(default_factory=dict)
    """The ignored files that it was given, each with its signature then."""


@dataclass(frozen=True)
class Site:
    source: Repository
    name: str
    folder: str | None = None
    """The setting `worktreeFolder`. A site that has a record stays where it is."""
    former: Path | None = None
    """Where it has to come back to, as a console still works there."""

    @cached_property
    def path(self) -> Path:
        if record := self.read():
            return Path(record.path) if record.path else (self.source.main_checkout / WORKTREES).resolve() / self.name
        return self.former or folders.worktrees_of(self.source, self.folder) / self.name

    @property
    def label(self) -> str:
        return readable(str(self.path))

    @property
    def _record_file(self) -> Path:
        return self.source.state_folder / "sites" / f"{self.name}.json"

    def read(self) -> Record | None:
        try:
            record = Record(**json.loads(self._record_file.read_bytes()))
        except FileNotFoundError:
            return None
        with suppress(TeamrunError):  # a copy of a project has the records of the original's worktrees
            if record.ready and record.path and locate(record.path).common_folder != self.source.common_folder:
                return None
        return record

    def write(self, record: Record) -> None:
        write_atomically(self._record_file, json.dumps(asdict(record)))

    def forget(self) -> None:
        self._record_file.unlink(missing_ok=True)

    def claim(self) -> Record:
        """The site's record. Unless that is `ready`, the ground is clear for building."""
        record = self.read()
        if record is None and not self.former:
            folders.require_outside(self.source, self.path.parent)
        folders.prepare(self.path.parent)
        if record is None:
            if os.path.lexists(self.path):
                raise GitError(f"{self.label} exists, and teamrun did not make it. Move it away and try again.")
            return Record(path=str(self.path))
        if not (record.ready and self.path.exists()):
            if record.ready and (reason := self.hold(record)):
                raise GitError(f"{self.label} cannot be made again: {reason}. Mend that and try again.")
            self.demolish(record)
        return record

    def build(self, record: Record, commit: str | None) -> Repository:
        """A worktree detached at `commit`."""
        self.write(record)
        return self._add(record, self.source, "", commit or stand_in_commit(self.source))

    def attach(self, record: Record, folder: str, commit: str) -> Repository | None:
        """Fills a submodule's folder with a worktree of the source's copy, which takes no network."""
        origin, place = inner_repository(self.source, folder), self.path / folder
        occupied = place.resolve() != place or place.is_file() or (place.is_dir() and any(place.iterdir()))
        if occupied or not origin or not origin.resolve(f"{commit}^{{commit}}"):
            return None
        record.inner[folder] = str(origin.common_folder)
        self.write(record)
        return self._add(record, origin, folder, commit)

    def detach(self, record: Record, folder: str) -> None:
        (self.path / folder / ".git").unlink(missing_ok=True)
        self._unregister(Path(record.inner.pop(folder)), self.path / folder)

    def bring_ignored_files(self, record: Record) -> None:
        for folder in ("", *record.inner):
            self._note_brought(record, (joined(folder, path) for path in bring_guards(locate(self.path / folder))))
        self._note_brought(record, bring_included_files(self.source, self.path))

    def hold(self, record: Record) -> str | None:
        """Why the site must not be removed, whatever its files are."""
        for folder, checkout in _registrations(self.source.common_folder, self.path):
            if checkout != self.path:
                return f"it contains the worktree {readable(str(checkout))}"
            if record.ready and (folder / "locked").exists():
                return "it is held by `git worktree lock`"
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if Path(psutil.Process(pid).cwd()).is_relative_to(self.path):
                    return f"process {pid} is working in it"
        if record.ready and self.path.exists() and not (self.path / ".git").exists():
            return "it is no longer a git worktree, so its files cannot be checked"
        return None

    def demolish(self, record: Record) -> None:
        """Leaves the record, no longer `ready`."""
        rubble = self.path.with_name(f".{self.name}.removed")
        remove_tree(rubble)
        # One rename, so that a kill never leaves half a checkout that looks like someone's work.
        if self.path.exists():
            self.path.rename(rubble)
        for common_folder in {self.source.common_folder, *map(Path, record.inner.values())}:
            self._unregister(common_folder, self.path)
        remove_tree(rubble)
        remove_tree(folders.annex_of(self.path))
        record.ready, record.inner, record.brought = False, {}, {}

    def _note_brought(self, record: Record, paths: Iterable[str]) -> None:
        for path in paths:
            if not is_in_dependencies(self.path, path):
                record.brought[path] = list(signature((self.path / path).lstat()))

    def _add(self, record: Record, origin: Repository, folder: str, commit: str) -> Repository:
        place = self.path / folder
        # Git trips over another worktree that is half registered, so registering is done one at a time.
        with self.source.locked("worktrees"):
            origin.run("worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", str(place), commit)
        made = locate(place)
        if made.root != place:
            raise GitError(
                readable(f"core.worktree sends every worktree of {origin.root} there. Move it to config.worktree.")
            )
        (made.own_folder / ORIGIN_FILE).write_bytes(bytes(origin.origin or origin.root))
        self._note_brought(record, (joined(folder, path) for path in check_out_filtered(made)))
        _settle(made)
        return made

    def _unregister(self, common_folder: Path, top: Path) -> None:
        """`git worktree prune` would take the user's missing worktrees as well."""
        with self.source.locked("worktrees"):
            for folder, _ in list(_registrations(common_folder, top)):
                rubble = common_folder / "teamrun" / "unregistered"
                remove_tree(rubble)
                rubble.parent.mkdir(exist_ok=True)
                remove_tree(folder.rename(rubble))


def sites_of_steps(source: Repository, run: str) -> list[Site]:
    return [Site(source, file.stem) for file in sorted((source.state_folder / "sites").glob(f"{run}.*.json"))]


def stand_in_commit(repository: Repository) -> str:
    """An empty commit, always the same, because git makes no worktree without one."""
    content = _STAND_IN.format(tree=objects.store_tree(repository, {}))
    return repository.line("hash-object", "-t", "commit", "-w", "--stdin", feed=content.encode())


def _settle(made: Repository) -> None:
    """Git rereads, at every status, each file written in the same second as the index. Dates those a little back."""
    second = int((made.own_folder / "index").stat().st_mtime)
    # Files were written in this order, so the recent ones are last.
    for path in reversed(split_records(made.run("ls-files", "-z"))):
        file = f"{made.root}/{path}"
        if facts := facts_of(file):
            if facts.st_mtime < second:
                break
            os.utime(file, (second - 1, second - 1), follow_symlinks=False)
    made.run("update-index", "-q", "--ignore-submodules", "--refresh")


def _registrations(common_folder: Path, top: Path) -> Iterator[tuple[Path, Path]]:
    """The git folder and the checkout of each worktree at or under `top`."""
    for pointer in common_folder.glob("worktrees/*/gitdir"):
        try:
            link = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
        except FileNotFoundError:
            continue
        checkout = (pointer.parent / link).resolve().parent
        if checkout.is_relative_to(top):
            yield pointer.parent, checkout
