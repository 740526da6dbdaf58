"""Protects paths that do not exist. A mount needs something to cover, and a placeholder file would show in git."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """An empty folder, which git does not see. Its removal lifts every mount on it, so the last to leave does that."""
    descriptor = _hold(folder)
    try:
        yield
    finally:
        if descriptor is not None:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                folder.rmdir()
            os.close(descriptor)


def _hold(folder: Path) -> int | None:
    while True:
        try:
            with suppress(FileExistsError):
                folder.mkdir()
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            if folder.is_symlink() or not folder.parent.is_dir():
                return None
            continue
        except OSError:  # a file stands there, or not even the user may write there
            return None
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), folder.stat()):
                return descriptor
        os.close(descriptor)


def remove(forbidden: Iterable[str]) -> None:
    for path in forbidden:
        with suppress(OSError):
            Path(path).unlink()
