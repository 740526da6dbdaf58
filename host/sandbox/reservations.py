"""Protects paths that do not exist. A mount needs something to cover, and a placeholder file would show in git."""

import fcntl
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any


def hold(folder: Path) -> int | None:
    """Makes an empty folder, which git does not see. It stays for as long as the descriptor is open."""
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


def enforce(policy: Mapping[str, Any]) -> None:
    """Removes the forbidden files, and puts links back. What took a link's place is set aside: it may be the user's."""
    for path in policy["forbidden"]:
        with suppress(OSError):
            Path(path).unlink()
    for path, target in policy["links"].items():
        link = Path(path)
        with suppress(OSError):
            if not link.is_symlink() or link.readlink() != Path(target):
                with suppress(FileNotFoundError):
                    link.rename(f"{path}.set-aside-{time.time_ns()}")
                link.symlink_to(target)


def clear(policy: Mapping[str, Any]) -> None:
    """After a sandbox. A folder's removal lifts every mount on it, so one that another sandbox holds stays."""
    enforce(policy)
    for folder in policy["reserved"]:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                Path(folder).rmdir()
            finally:
                os.close(descriptor)
