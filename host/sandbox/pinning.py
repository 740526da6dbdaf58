"""Fixes which entries a folder shows, for as long as a sandbox runs. Linux only.

A mount can hide only what exists, and is lifted when that is replaced. So the folder around a credential gives way to
one in memory, into which its other entries are mounted. What is made or replaced outside then never shows.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamrun.host.sandbox import mounts
from teamrun.host.sandbox.namespaces import enter

MOST_ENTRIES = 2000
"""Of one folder, as each takes a mount. Past that, documents are the first to be out of sight."""


def pin(pid: int, policy: Mapping[str, Any]) -> None:
    """Before the sandbox's command starts, and before this process has a thread."""
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            raise OSError("The sandbox could not hide your credentials.")
        return
    try:
        enter(pid, "mnt")
        hidden = set(policy["unreadable"]).difference(policy["substitutes"])
        for folder in _folders_around(policy["unreadable"]):
            if os.access(folder, os.R_OK) and os.statvfs(folder).f_flag & os.ST_RDONLY:
                _pin(folder, hidden)
        os._exit(0)
    except OSError as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
    finally:
        os._exit(1)


def _folders_around(paths: Iterable[str]) -> list[str]:
    """Outermost first. Those that are missing are listed too, since they may be made in this instant."""
    found = set()
    for path in paths:
        above = path
        while not os.path.isdir(above) and (above := above.rpartition("/")[0]) and above not in found:  # noqa: PTH112 - it takes any error
            found.add(above)
    return sorted(found, key=len)


def _pin(folder: str, hidden: Collection[str]) -> None:
    os.chdir(folder)  # from here the real entries stay in reach
    # A hidden folder has a mount, which may hold parts that are open.
    entries = [each for each in os.scandir(folder) if each.path not in hidden or _is_covered_folder(each)]
    entries.sort(key=lambda each: (not each.name.startswith("."), each.is_file(follow_symlinks=False), each.name))
    mounts.cover(folder)
    Path(folder).chmod(Path().stat().st_mode)
    for entry in entries[:MOST_ENTRIES]:
        with suppress(OSError):  # it has gone, or is a mount that only the machine's own namespace may enter
            _show(Path(entry.name), Path(entry.path))
    mounts.seal(folder)


def _is_covered_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and os.path.ismount(entry)


def _show(real: Path, place: Path) -> None:
    if real.is_symlink():
        place.symlink_to(real.readlink())
    else:
        place.mkdir() if real.is_dir() else place.touch()
        mounts.bind(real, place)
