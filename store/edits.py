"""Changing files that people also edit by hand: one writer at a time, and never over a change that it has not seen."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.text import MAX_FILE_BYTES

_LOCK_SECONDS = 30


class OutdatedError(TeamrunError):
    """The file is not the one that a save was based on."""


def revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@contextmanager
def changing(home: Home) -> Iterator[None]:
    try:
        home.create()
        with FileLock(home.private / "edits.lock", timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise TeamrunError("Another teamrun process is changing files. Try again.") from None
    except OSError as error:
        raise TeamrunError(f"Cannot write {error.filename or 'the file'}: {error.strerror}.") from None


def check_base(what: str, path: Path, revision: str | None, base_revision: str | None) -> None:
    """A revision of None is that of a file that does not exist."""
    if revision == base_revision:
        return
    if base_revision is None:
        raise OutdatedError(f"The {what} already exists, in {path}. Choose another name.")
    if revision is None:
        raise OutdatedError(f"The {what} was deleted after you read it. Save it as a new one.")
    raise OutdatedError(f"{path} changed after you read it. Nothing was saved: read it again and redo it.")


def encode(what: str, text: str) -> bytes:
    content = text.encode(errors="replace")
    if len(content) > MAX_FILE_BYTES:
        raise BadInputError(f"The {what} is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
    return content


def replace(path: Path, content: bytes, new_mode: int = 0o644) -> None:
    """The file keeps its mode. A link is written through, so that it stays a link."""
    write_atomically(path.resolve(), content, mode=path.stat().st_mode & 0o777 if path.exists() else new_mode)
