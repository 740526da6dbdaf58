"""The throwaway layers of a running sandbox, as seen from outside. Linux only."""

import filecmp
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from teamrun.host.sandbox import mounts
from teamrun.host.sandbox.view import upper_of


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_merged(upper: Path, lower: Path) -> bool:
    """A folder that was removed and made again is opaque: it hides all of the real one."""
    return _is_folder(upper) and _is_folder(lower) and "user.overlay.opaque" not in os.listxattr(upper)


def _is_same(upper: Path, lower: Path) -> bool:
    ours, theirs = upper.lstat().st_mode, lower.lstat().st_mode
    if stat.S_ISLNK(ours) and stat.S_ISLNK(theirs):
        return upper.readlink() == lower.readlink()
    return ours == theirs and stat.S_ISREG(ours) and filecmp.cmp(upper, lower, shallow=False)


def _covered(upper: Path, lower: Path) -> Iterator[Path]:
    for entry in upper.iterdir():
        real = lower / entry.name
        with suppress(FileNotFoundError):
            if _is_merged(entry, real):
                yield from _covered(entry, real)
            elif os.path.lexists(real) and not _is_same(entry, real):
                yield real


def _remove(upper: Path, lower: Path) -> None:
    """A merged folder stays, emptied: without it, a program that watches the folder would leave it stale."""
    with suppress(FileNotFoundError):
        if not _is_folder(upper):
            upper.unlink()
            return
        upper.chmod(upper.stat().st_mode | stat.S_IRWXU)
        if _is_merged(upper, lower):
            for entry in list(upper.iterdir()):
                _remove(entry, lower / entry.name)
        else:
            shutil.rmtree(upper, ignore_errors=True)


@dataclass(frozen=True)
class Layers:
    folders: list[str]
    sandbox: Path
    command: int
    """The process id of the sandbox's command."""

    def changes(self) -> list[str]:
        """The real files and folders that the sandbox sees changed, or not at all."""
        holder, _ = self._processes()
        filecmp.clear_cache()
        return [str(path) for upper, lower in self._pairs(holder) for path in _covered(upper, lower)]

    def refresh(self, dropped: list[str]) -> None:
        """Forget what was written to these paths, and show the real files as they are now."""
        holder, runner = self._processes()
        for upper, lower in self._pairs(holder):
            for path in map(Path, dropped):
                if path.is_relative_to(lower):
                    covering = upper / path.relative_to(lower)
                    if not any(map(Path.is_symlink, covering.parents[: len(covering.parts) - len(upper.parts)])):
                        _remove(covering, path)
        mounts.change(runner, [("refresh", folder) for folder in self.folders])

    def _pairs(self, holder: int) -> list[tuple[Path, Path]]:
        root = f"/proc/{holder}/root"
        return [(Path(root + upper_of(self.sandbox, n)), Path(folder)) for n, folder in enumerate(self.folders)]

    def _processes(self) -> tuple[int, int]:
        """The one that sees the layers' own storage, and its child, for which they were mounted."""
        below = self.command
        for process in psutil.Process(self.command).parents():
            if os.path.isdir(f"/proc/{process.pid}/root{upper_of(self.sandbox, 0)}"):  # noqa: PTH112 - it takes any error
                return process.pid, below
            below = process.pid
        raise OSError("The read-only step's layer cannot be found. Close its console, and resume the run.")
