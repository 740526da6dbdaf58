"""The file system as the runtime finds it on Linux: private temporary folders, no socket of the machine's, and layers.

The runtime cannot show a part of what it hides with writable parts inside that. And it can only forbid Unix sockets
altogether, which stops Chromium, tsx and Python's multiprocessing.
"""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

TEMPORARY = ("/tmp", "/var/tmp")  # noqa: S108 - each sandbox gets its own
RUNNERS_TEMPORARY = "/tmp/.sandbox"  # noqa: S108
_RUNTIME_FOLDER = "/run"
_FOLDER_VARIABLES = ("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR")


def within(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)


def is_socket(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISSOCK(Path(path).stat().st_mode)
    return False


def sockets(env: Mapping[str, str]) -> set[str]:
    """A read-only mount does not keep a program from connecting to one."""
    rows = (os.fsdecode(line).split(None, 7) for line in Path("/proc/net/unix").read_bytes().splitlines())
    named = {row[7] for row in rows if row[7:]} | {value.removeprefix("unix://") for value in env.values()}
    return {os.path.realpath(path) for path in named if path.startswith("/") and is_socket(path)}


def _in_use(needed: Iterable[str], env: Mapping[str, str], private: Sequence[str]) -> set[str]:
    """What the command is pointed at in the folders that are replaced. Of /tmp, the whole entry that holds it."""
    named = [entry for name, value in env.items() if name not in _FOLDER_VARIABLES for entry in value.split(os.pathsep)]
    found = set()
    for path in (*needed, *named):
        folder = next((each for each in private if path.startswith(each + "/")), None)
        if folder and os.path.exists(path) and not is_socket(path):  # noqa: PTH110 - it takes a name that is too long
            parts = Path(os.path.normpath(path)).parts
            found.add(str(Path(*parts[: len(Path(folder).parts) + 1])) if folder != _RUNTIME_FOLDER else path)
    return {path for path in found if path not in private and within(path, private)}


def upper_of(folder: Path, number: int) -> str:
    return f"{folder}/layers/{number}"


def layer_storage(policy: Mapping[str, list[str]], folder: Path) -> list[str]:
    """Options for a bubblewrap around the view's. In memory, since not every file system can hold a layer."""
    uppers = [upper_of(folder, number) for number in range(len(policy["layered"]))]
    made = [word for upper in uppers for word in ("--dir", upper, "--dir", f"{upper}.work")]
    return ["--dev-bind", "/", "/", "--tmpfs", str(Path(uppers[0]).parent), *made]


def mounts(policy: Mapping[str, Any], folder: Path, needed: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Bubblewrap's options. `needed` are paths that must stay in sight, unless the policy hides them."""
    private = [path for path in (*TEMPORARY, _RUNTIME_FOLDER) if os.path.realpath(path) == path]
    private = [path for path in private if Path(path).is_dir()]
    hidden = [path for path in policy["unreadable"] if os.path.isdir(path)]  # noqa: PTH112 - it takes any error
    opened = [*policy["writable"], *policy["sockets"]]
    resolver = str(Path("/etc/resolv.conf").resolve().parent)
    in_use = _in_use([*needed, resolver, *opened, *policy["readable"], *policy["layered"]], env, private)

    plan: dict[str, list[str]] = {path: ["--ro-bind", path, path] for path in in_use if not within(path, hidden)}
    plan |= {path: ["--tmpfs", path] for path in private}
    for path in policy["readable"]:
        if within(path, hidden):
            plan[path] = ["--ro-bind-try", path, path]
    plan |= {path: ["--bind-try", path, path] for path in opened if within(path, [*private, *hidden])}
    for number, path in enumerate(policy["layered"]):
        upper = upper_of(folder, number)
        plan[path] = ["--overlay-src", path, "--overlay", upper, f"{upper}.work", path]
    plan |= {path: ["--tmpfs", path] for path in policy["private"]}

    def in_sight(path: str) -> bool:
        above = max((each for each in plan if each != path and within(path, [each])), key=len, default=None)
        return above is None or plan[above][0] != "--tmpfs"

    sealed = []
    for path in sorted(hidden, key=len):
        if in_sight(path):
            plan[path] = ["--tmpfs", path]
            sealed += ["--remount-ro", path]
    closed = (path for path in sockets(env) if not within(path, [*policy["sockets"], *policy["layered"]]))
    covers = {path: copy for path, copy in policy["substitutes"].items() if Path(path).is_file()}
    covers |= dict.fromkeys(closed, os.devnull)
    plan |= {path: ["--ro-bind", cover, path] for path, cover in covers.items() if in_sight(path)}
    ordered = [word for path in sorted(plan, key=len) for word in plan[path]]
    return ["--dev-bind", "/", "/", *ordered, *sealed, "--dir", RUNNERS_TEMPORARY]
