"""Changes the mounts of a running sandbox, in a process of its own, since there is no way back from a namespace."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from teamrun.host.sandbox.namespaces import checked, enter, libc

_READ_ONLY, _NO_SET_ID, _NO_DEVICES, _NO_PROGRAMS, _AGAIN, _BIND, _RECURSIVE = 1, 2, 4, 8, 32, 4096, 16384
_SAFE = _NO_SET_ID | _NO_DEVICES


def change(pid: int, changes: Iterable[tuple[str, str]]) -> None:
    """Each is `refresh`, `protect`, `hide` or a file to show instead, with a path."""
    words = [word for each in changes for word in each]
    command = [sys.executable, "-I", "-m", "teamrun.host.sandbox.mounts", str(pid), *words]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise OSError(f"The sandbox's mounts cannot be changed: {done.stderr.decode(errors='replace').strip()}")


def _mount(source: Path | str, target: Path | str, flags: int, kind: bytes | None = None) -> None:
    checked(libc.mount(os.fsencode(source), os.fsencode(target), kind, flags, None))


def cover(folder: str) -> None:
    _mount("tmpfs", folder, _SAFE, b"tmpfs")


def bind(source: Path | str, target: Path | str) -> None:
    """With the mounts inside it. Each stays as writable as it was."""
    _mount(source, target, _BIND | _RECURSIVE)


def seal(path: str) -> None:
    _mount("", path, _AGAIN | _BIND | _READ_ONLY | _SAFE | (os.statvfs(path).f_flag & _NO_PROGRAMS))


def _apply(action: str, path: str) -> None:
    if action == "refresh":  # an overlay remembers the files below it, until it is mounted again
        _mount("", path, _AGAIN | _SAFE)
        return
    if action == "hide" and Path(path).is_dir():
        cover(path)
    else:
        bind({"hide": os.devnull, "protect": path}.get(action, action), path)
    seal(path)


def main(pid: str, *words: str) -> str | None:
    failure = None
    try:
        enter(int(pid), "mnt")
    except OSError as error:
        return str(error)
    for action, path in zip(words[::2], words[1::2], strict=True):
        try:
            _apply(action, path)
        except OSError as error:
            failure = f"{path}: {error}"
    return failure


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
