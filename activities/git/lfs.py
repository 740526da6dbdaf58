"""The files that Git LFS keeps beside git's objects, and uploads at a push."""

import os
import re
from pathlib import Path

from teamrun.activities.git.repository import Repository

LONGEST_POINTER = 1024
_POINTER = re.compile(rb"^\s*oid sha256:([0-9a-f]{64})\s*$", re.MULTILINE)


def pointed_at(blob: bytes) -> str | None:
    found = _POINTER.search(blob) if len(blob) <= LONGEST_POINTER else None
    return found[1].decode() if found else None


def store_of(repository: Repository) -> Path:
    named = os.fsdecode(repository.attempt("config", "lfs.storage").output).strip()
    return repository.common_folder / (named or "lfs") / "objects"


def file_in(store: Path, oid: str) -> Path | None:
    """None if it was never fetched, or has been pruned."""
    file = store / oid[:2] / oid[2:4] / oid
    return file if file.is_file() else None
