"""A project: the git checkout that a command is run in."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.store.search_path import entries_outside, leads_into

PROJECT_FOLDER = ".teamrun"


class NoRepositoryError(BadInputError):
    pass


def _holds_dependencies(entry: Path) -> bool:
    return "node_modules" in entry.parts or os.path.lexists(entry.parent / "pyvenv.cfg")


def git_program(folder: Path, env: Mapping[str, str]) -> str:
    """Not one that a step could have put into a checkout around `folder`, or into any project's dependencies."""
    home, place = Path(env.get("HOME") or "/"), Path(os.path.realpath(folder))
    around = (each for each in (place, *place.parents) if not home.is_relative_to(each))
    checkouts = [each for each in around if os.path.lexists(each / ".git")]
    entries = (
        each for each in entries_outside(checkouts, os.get_exec_path(env)) if not _holds_dependencies(Path(each))
    )
    found = filter(None, (shutil.which("git", path=entry) for entry in entries))
    return next((program for program in found if not leads_into(checkouts, program)), "git")


def find_project(folder: Path) -> Path:
    """The top of the checkout that holds `folder`."""
    if not os.path.isdir(folder):  # noqa: PTH112 - unlike Path.is_dir, it takes a name that is too long
        raise BadInputError(f"{folder} is not a folder. Name a folder inside a git repository.")
    try:
        git = subprocess.run(
            [git_program(folder, os.environ), "-C", folder, "rev-parse", "--show-toplevel"],
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
            errors="surrogateescape",
            check=False,
        )
    except FileNotFoundError:
        raise UnavailableError("git is not on PATH. Install git, then try again.") from None
    if git.returncode == 0:
        return Path(git.stdout.removesuffix("\n"))
    if "not a git repository (or any" not in git.stderr:
        raise BadInputError(f"git cannot work in {folder}:\n{git.stderr.strip()}")
    raise NoRepositoryError(f"{folder} is not in a git repository. Change to your project, or run `git init` here.")


def find_project_if_any(folder: Path) -> Path | None:
    try:
        return find_project(folder)
    except NoRepositoryError:
        return None
