"""Marks that a process passes on to all its descendants, by which they are found after they lose their parent.

A mark is in the environment and, on Linux, also in the soft limit on file locks. The kernel enforces no such limit,
and a process keeps it when it clears its environment, hides it, or enters a session or a namespace of its own.
"""

import hashlib
import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from teamrun.host.control import MARK_VARIABLE

# In hexadecimal digits. With a 1 before them, both fit into a limit.
_PREFIX_DIGITS, _SERIAL_DIGITS = 9, 6
_serials = itertools.count()


def prefix_for(journal: Path) -> str:
    """How all marks of one home begin."""
    return hashlib.sha256(os.fsencode(journal)).hexdigest()[:_PREFIX_DIGITS]


def new_mark(prefix: str) -> str:
    """An earlier host may have used the mark, but its processes are ended before this one starts any."""
    return f"{prefix}{next(_serials) % 16**_SERIAL_DIGITS:0{_SERIAL_DIGITS}x}"


def carries(process: psutil.Process, beginnings: tuple[str, ...]) -> bool:
    if sys.platform == "linux":
        soft, _ = process.rlimit(psutil.RLIMIT_LOCKS)
        if f"{soft:x}".removeprefix("1").startswith(beginnings):
            return True
    return process.environ().get(MARK_VARIABLE, "").startswith(beginnings)


def _set_limit(soft: int | None) -> int | None:
    """Returns the limit before. None is the highest."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError):  # under a lower hard limit, only the environment holds a mark
            ourselves = psutil.Process()
            before, hard = ourselves.rlimit(psutil.RLIMIT_LOCKS)
            ourselves.rlimit(psutil.RLIMIT_LOCKS, (hard if soft is None else soft, hard))
            return before
    return None


@contextmanager
def in_limit(mark: str) -> Iterator[None]:
    """What is started meanwhile inherits the mark."""
    before = _set_limit(int(f"1{mark}", 16))
    try:
        yield
    finally:
        _set_limit(before)


def shed() -> None:
    """A host outlives the console or the check that happened to start it."""
    _set_limit(None)
