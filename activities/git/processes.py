"""Starting git: as plumbing, which none of the user's preferences reach, or as the user."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from typing import IO, Any

from teamrun.activities.git.exposure import without_exposed
from teamrun.activities.git.library import Git
from teamrun.activities.git.text import readable
from teamrun.store.project import git_program

_INSTALLATION_VARIABLES = {"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}
_PLUMBING_SETTINGS = [
    f"{section}.{setting}"
    for section, settings in {
        "core": (
            *("hooksPath=/dev/null", "fsmonitor=false", "splitIndex=false", "ignoreStat=false"),
            *("safecrlf=false", "quotePath=false", "checkStat=default", "trustctime=true"),
        ),
        "diff": ("suppressBlankEmpty=false",),
        "lfs": ("skipDownloadErrors=true",),
        "submodule": ("recurse=false",),
    }.items()
    for setting in settings
]
_PLUMBING_OPTIONS = [word for setting in _PLUMBING_SETTINGS for word in ("-c", setting)]
_USER_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
_LONGEST_COMPLAINT = 4000

held_lock: ContextVar[IO[bytes] | None] = ContextVar("held_lock", default=None)
"""The innermost that the caller holds, for git to inherit."""


@dataclass(frozen=True)
class Outcome:
    status: int
    output: bytes
    complaint: str


def run_as_user(folder: Path, arguments: Sequence[str], env: Mapping[str, str], feed: bytes) -> Outcome:
    """No hook runs, and all else is as the user has set it."""
    options = [] if arguments[0] == "config" else [word for setting in _USER_SETTINGS for word in ("-c", setting)]
    return run_to_end(folder, ["git", "-C", str(folder), *options, *arguments], env, feed)


def run_to_end(folder: Path, command: Sequence[str], env: Mapping[str, str], feed: bytes = b"") -> Outcome:
    # As standard input the lock lasts as long as the command, and no daemon that a hook starts inherits it.
    # Output goes to files because such a daemon would hold a pipe open for ever.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors, _file_with(feed) as source:
        shared = (output.fileno(), errors.fileno())
        launcher = ["/bin/sh", "-c", 'cd "$0" && exec "$@" >/dev/fd/{} 2>/dev/fd/{}'.format(*shared), str(folder)]
        with _started(command, env, launcher, istream=source if feed else held_lock.get(), pass_fds=shared) as child:
            status = child.wait()
        output.seek(0)
        errors.seek(0)
        return Outcome(status, output.read(), _complaint(errors.read()))


def plumbing_environment(variables: Mapping[str, str]) -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INSTALLATION_VARIABLES}
    env["GIT_NO_REPLACE_OBJECTS"] = "1"  # a step may write refs/replace, and a push sends the real objects
    return without_exposed(env) | {"LC_ALL": "C", "LANGUAGE": "C", "GIT_TERMINAL_PROMPT": "0", **variables}


@contextmanager
def plumbing(
    folder: Path,
    arguments: Sequence[str],
    env: Mapping[str, str],
    feed: bytes,
    options: Sequence[str] = _PLUMBING_OPTIONS,
) -> Iterator[Popen[bytes]]:
    lock = held_lock.get()
    shared = [lock.fileno()] if lock else []
    command = [git_program(folder, env), "-C", str(folder), *options, *arguments]
    with _file_with(feed) as source, _started(command, env, [], istream=source, pass_fds=shared) as process:
        yield process


@contextmanager
def _file_with(feed: bytes) -> Iterator[IO[bytes]]:
    """From a file, git reads all of its input even if the caller is killed meanwhile."""
    with tempfile.TemporaryFile() if feed else Path(os.devnull).open("r+b") as source:
        source.write(feed)
        source.seek(0)
        yield source


@contextmanager
def _started(
    command: Sequence[str], env: Mapping[str, str], launcher: Sequence[str], **options: object
) -> Iterator[Popen[bytes]]:
    # GitPython can only add to this process's environment; env(1) takes away.
    unwanted = [word for name in {*os.environ, "LC_ALL", "LANGUAGE"} - env.keys() for word in ("-u", name)]
    command = [*launcher, *(["/usr/bin/env", *unwanted] if unwanted else []), *command]
    execute: Any = Git("/").execute
    # In a session of its own git has no terminal to ask on, and a signal to our group leaves it to drop its locks.
    handle = execute(command, as_process=True, env=env, start_new_session=True, **options)
    with handle.proc as process:
        yield process


def outcome_of(process: Popen[bytes]) -> Outcome:
    output, errors = process.communicate()
    return Outcome(process.returncode, output, _complaint(errors))


def _complaint(errors: bytes) -> str:
    return readable(errors[-_LONGEST_COMPLAINT:]).strip()
