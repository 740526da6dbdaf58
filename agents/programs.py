"""Finding programs, their versions and the home folder in the user's environment."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from teamrun.store.project import git_program
from teamrun.store.search_path import entries_outside

ANSWER_SECONDS = 30
_VERSION = re.compile(r"\d+\.\d+[\w.+-]*\w|\d+\.\d+")


def find_program(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH", os.defpath))


def is_on_path(program: str, env: Mapping[str, str]) -> bool:
    return find_program(program, env) is not None


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def answer(argv: Sequence[str | Path], env: Mapping[str, str]) -> str:
    """What a program prints, or nothing if it fails.

    It runs in an empty folder, since a CLI may load plug-ins from its own, or write there.
    """
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            done = subprocess.run(
                argv,
                cwd=empty,
                env={**env, "PWD": empty},
                input=b"",
                capture_output=True,
                timeout=ANSWER_SECONDS,
                check=True,
            )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")


def version(program: str | Path, env: Mapping[str, str]) -> str | None:
    found = _VERSION.search(answer([program, "--version"], env))
    return found[0] if found else None


def older_version(program: str, oldest: str, env: Mapping[str, str]) -> str | None:
    """A program's version, if it is known to come before `oldest`."""
    found = version(program, env)
    return found if found and _numbers(found) < _numbers(oldest) else None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def outside(workspace: Path, env: Mapping[str, str]) -> dict[str, str]:
    """For what runs unconfined: `env` without the folders on PATH that a step can write."""
    places = [] if home(env).is_relative_to(workspace) else [workspace]  # else all of the user's programs would go
    return {**env, "PATH": os.pathsep.join(entries_outside(places, os.get_exec_path(env)))}


def tracked_files(workspace: Path, *patterns: str) -> list[str]:
    """Git runs unconfined here, so neither it nor a file monitor may be one that a step could have written."""
    git = git_program(workspace, os.environ)
    query = [git, "-c", "core.fsmonitor=false", "ls-files", "-z", "--", *patterns]
    return os.fsdecode(subprocess.run(query, cwd=workspace, capture_output=True, check=False).stdout).split("\0")[:-1]
