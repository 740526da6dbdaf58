"""Saves what is about to be discarded. A save that fails raises, so nothing is discarded after it."""

import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from teamrun.activities.git import objects
from teamrun.activities.git.disk import facts_of
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.refs import namespace, write_refs
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import readable, some_of

_RECOVERY = {
    "files": "Files are saved in {ref}: `git ls-tree -r {ref}` lists them, `git cat-file blob {ref}:PATH` gives one.",
    "staged": "What was staged is saved in {ref}: `git cat-file blob {ref}:PATH` gives a file.",
    "commits": "Commits are saved in {ref}: `git branch NAME {ref}` gives them a branch.",
}


@dataclass
class Saves:
    run: str
    checkout: Repository
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " ".join(dict.fromkeys(self.notes))

    def files(self, paths: Collection[str]) -> None:
        """As raw bytes: no filter and no line-ending conversion."""
        entries, modes = {}, {}
        for path in paths:
            file = self.checkout.root / path
            facts = facts_of(file) if file.parent.resolve() == file.parent else None
            mode = facts.st_mode if facts else 0
            if stat.S_ISLNK(mode):
                target = objects.store_bytes(self.checkout, os.readlink(bytes(file)))  # noqa: PTH115 - Path would normalize it
                entries[path] = f"{objects.SYMLINK} {target}"
            elif stat.S_ISREG(mode):
                modes[path] = objects.EXECUTABLE if mode & stat.S_IXUSR else objects.FILE
        entries |= {path: f"{modes[path]} {blob}" for path, blob in objects.store_files(self.checkout, modes).items()}
        self._tree(self.checkout, "files", entries)

    def staged(self, owner: Repository, entries: Mapping[str, objects.Entry]) -> None:
        self._tree(owner, "staged", entries)

    def commit(self, owner: Repository, commit: str) -> None:
        self._refer(owner, "commits", commit)

    def _tree(self, owner: Repository, kind: str, entries: Mapping[str, objects.Entry]) -> None:
        if not entries:
            return
        tree = objects.store_tree(owner, entries)
        # Git drops the names that it forbids in a tree, such as .git, without failing.
        if dropped := entries.keys() - objects.compare(owner, None, tree).keys():
            raise GitError(f"Git cannot save {some_of(dropped)}. Move that out of the way and try again.")
        self._refer(owner, kind, tree)

    def _refer(self, owner: Repository, kind: str, target: str) -> None:
        name = f"saved/{kind}-{target[:16]}"
        write_refs(owner, self.run, {name: target}, durably=True)
        place = readable(f"In {owner.main_checkout}: ") if owner != self.checkout else ""
        self.notes.append(place + _RECOVERY[kind].format(ref=f"{namespace(self.run)}/{name}"))
