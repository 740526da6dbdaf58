"""What a snapshot knows besides its tree. It can be long, so it lives in a blob."""

import json
from dataclasses import dataclass, field
from functools import lru_cache

from teamrun.activities.git.objects import Entry, is_blob, store_bytes
from teamrun.activities.git.repository import Repository
from teamrun.domain.snapshot import Snapshot


@dataclass
class Position:
    """Where one repository stood. Its paths are relative to its own top."""

    head: str | None = None
    branch: str | None = None
    staged: dict[str, list[Entry]] = field(default_factory=dict)
    """HEAD's entry and the index's, where they differ."""
    conflicted: list[str] = field(default_factory=list)

    def staged_blobs(self) -> dict[str, Entry]:
        return {path: entry for path, (_, entry) in self.staged.items() if is_blob(entry)}


@dataclass
class Details:
    positions: dict[str, Position] = field(default_factory=dict)
    """By folder, outermost first: "" is the checkout, the others are repositories inside it."""
    dirty: list[str] = field(default_factory=list)
    """Paths with uncommitted work. Their exact bytes are in `raw`, or else in the tree."""
    raw: dict[str, str] = field(default_factory=dict)
    """Blobs of the dirty files whose bytes git converted on the way into the tree."""
    ignored: list[str] = field(default_factory=list)
    """Files and folders that were there and are not in the tree."""
    large: dict[str, Entry] = field(default_factory=dict)
    """The large untracked files, each with the stand-in that the tree holds for it."""

    @property
    def inner_folders(self) -> set[str]:
        return self.positions.keys() - {""}


def store_details(repository: Repository, details: Details) -> str:
    return store_bytes(repository, json.dumps(details, default=vars, sort_keys=True).encode())


@lru_cache(maxsize=256)
def _blob(repository: Repository, name: str) -> bytes:
    return repository.run("cat-file", "blob", name)


def read_details(repository: Repository, snapshot: Snapshot) -> Details:
    if snapshot.details is None:
        return Details({"": Position(snapshot.head, snapshot.branch)})
    fields = json.loads(_blob(repository, snapshot.details))
    positions = {folder: Position(**position) for folder, position in fields.pop("positions").items()}
    return Details(positions, **fields)
