"""Reads `git status`."""

from dataclasses import dataclass, field
from pathlib import Path

from teamrun.activities.git.details import Position
from teamrun.activities.git.objects import ABSENT
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import split_records


@dataclass
class Status:
    position: Position = field(default_factory=Position)
    present: set[str] = field(default_factory=set)
    """Tracked paths that differ from HEAD or from the index."""
    deleted: set[str] = field(default_factory=set)
    untracked: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)


def read_status(repository: Repository, index: Path) -> Status:
    output = repository.run(
        *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
        *("--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"),
        index=index,
    )
    status = Status()
    for record in split_records(output):
        kind, rest = record[0], record[2:]
        if kind == "?":
            status.untracked.add(rest.removesuffix("/"))
        elif kind == "!":
            status.ignored.add(rest.removesuffix("/"))
        elif kind == "1":
            letters, _, head_mode, index_mode, file_mode, head_id, index_id, path = rest.split(" ", 7)
            (status.deleted if file_mode == ABSENT else status.present).add(path)
            if letters[0] != ".":
                status.position.staged[path] = [f"{head_mode} {head_id}", f"{index_mode} {index_id}"]
        elif kind == "u":
            path = rest.split(" ", 9)[-1]
            status.present.add(path)
            status.position.conflicted.append(path)
        elif rest.startswith("branch.oid ") and not rest.endswith(" (initial)"):
            status.position.head = rest.removeprefix("branch.oid ")
        elif rest.startswith("branch.head ") and not rest.endswith(" (detached)"):
            status.position.branch = rest.removeprefix("branch.head ")
    return status
