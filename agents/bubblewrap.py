"""Read-only folders for CLIs that have no sandbox of their own, through bubblewrap. Linux only."""

import functools
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from teamrun.agents import programs, sandbox_access
from teamrun.agents.provider import LaunchRequest

REMEDY = "On Linux, install bubblewrap (sudo apt install bubblewrap) and allow it unprivileged user namespaces"
NAMESPACES_REMEDY = (
    "Install bubblewrap and allow it unprivileged user namespaces (Ubuntu 24.04 needs an AppArmor profile for that), "
    "then run: teamrun restart"
)
_NAMESPACES = ("--unshare-user", "--unshare-net", "--unshare-pid")
_MOUNTS = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_EVERYTHING = ("--dev-bind", "/", "/")


def find(env: Mapping[str, str]) -> str | None:
    found = programs.find_program("bwrap", env)
    return found if found and works(found, *_EVERYTHING) else None


def makes_namespaces(bwrap: str) -> bool:
    """Whether it can do what the sandboxes of Claude Code and Codex ask of it."""
    return works(bwrap, *_NAMESPACES, *_MOUNTS)


@functools.cache
def works(bwrap: str, *options: str) -> bool:
    trial = [bwrap, *options, "/bin/sh", "-c", ":"]
    try:
        return subprocess.run(trial, env={}, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def _bound(option: str, folders: Iterable[Path]) -> list[str]:
    return [word for folder in folders for word in (option, str(folder.resolve()), str(folder.resolve()))]


def prefix(request: LaunchRequest, *, only_writable: Iterable[Path] | None = None) -> list[str]:
    """A prefix for a command. A read-only step's repository cannot be written, nor anything but `only_writable`."""
    bwrap = find(request.env)
    if not bwrap or not (request.read_only or only_writable):
        return []
    options = list(_EVERYTHING)
    if only_writable:
        options = ["--ro-bind", "/", "/", "--dev", "/dev", *_bound("--bind-try", only_writable)]
        # Git runs what these name, later and unconfined.
        options += _bound("--ro-bind-try", (git / name for git in request.git_folders for name in ("config", "hooks")))
    return [bwrap, *options, *_bound("--ro-bind", sandbox_access.protected_folders(request)), "--"]
