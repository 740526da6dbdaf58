"""Keeps an inherited environment from leading a worktree's tools to another checkout's code."""

import os
import re
import shlex
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from teamrun.activities.git.bringing import relocated
from teamrun.activities.git.dependencies import is_in_dependencies
from teamrun.activities.git.folders import annex_of
from teamrun.activities.git.repository import REDIRECTING_VARIABLES, WORKTREES, locate
from teamrun.activities.git.routes import linked_packages
from teamrun.activities.git.text import is_within
from teamrun.domain.errors import TeamrunError
from teamrun.store.files import write_atomically

# Each only describes an environment that the variable before it activates.
_COMPANIONS = {
    "VIRTUAL_ENV": ("VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE"),
    "CONDA_PREFIX": ("CONDA_DEFAULT_ENV", "CONDA_PROMPT_MODIFIER"),
}
# Who the user is and where teamrun lives hold in every checkout, even when a home folder is the project.
_ALWAYS_KEPT = ("HOME", "TMPDIR", "SHELL", "SSH_AUTH_SOCK", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
_KEPT_PREFIXES = ("TEAMRUN_", "XDG_", "GIT_CONFIG")
# With a full path, each gives all checkouts one environment, workspace or build. Unset, each has its own.
_SHARED_FOLDERS = ("UV_PROJECT_ENVIRONMENT", "TOX_WORK_DIR", "GOWORK", "MIX_BUILD_ROOT", "MIX_BUILD_PATH")
_SHARED_NAMES = ("COMPOSE_PROJECT_NAME", "PIPENV_CUSTOM_VENV_NAME")
# Cargo goes by files' times and not by their checkout, so in a shared folder it takes another's build for fresh.
_CARGO_FOLDERS = {"target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"), "build-dir": ("CARGO_BUILD_BUILD_DIR",)}
_PYTHON_STARTUP = Path(__file__).with_name("python_startup")


@dataclass(frozen=True)
class _Checkouts:
    others: tuple[Path, ...]
    workspace: Path

    def other_of(self, entry: str) -> Path | None:
        """Either checkout may be inside the other, so the innermost one that holds the path decides.

        Each folder is resolved apart: a virtualenv's python is a link out of the project, and still belongs to it.
        """
        if re.match("/[^/]", entry):
            path = Path(os.path.normpath(entry))
            for folder in (path, *path.parents):
                real = Path(os.path.realpath(folder))
                if owners := [top for top in (*self.others, self.workspace) if real.is_relative_to(top)]:
                    return None if max(owners) == self.workspace else max(owners)
        return None


def workspace_environment(env: Mapping[str, str], project: Path, workspace: Path) -> dict[str, str]:
    """`env` for a command in `workspace`, with no way into `project` if that is another checkout."""
    project, workspace = project.resolve(), workspace.resolve()
    kept = {name: value for name, value in env.items() if name not in REDIRECTING_VARIABLES}
    is_subfolder = workspace.is_relative_to(project) and not any(
        folder.name == WORKTREES or (folder / ".git").exists()
        for folder in (workspace, *workspace.parents)
        if folder != project and folder.is_relative_to(project)
    )
    if is_subfolder:
        return kept
    checkouts = _Checkouts(_other_checkouts(project, workspace), workspace)
    kept = _without_ways_back(kept, checkouts)
    kept |= _own_cargo_folders(kept, workspace) | _own_commands(kept, checkouts) | _own_imports(kept, checkouts)
    return kept | {"PWD": str(workspace)}


def _other_checkouts(project: Path, workspace: Path) -> tuple[Path, ...]:
    found = {project}
    with suppress(TeamrunError):
        found.add(locate(project).main_checkout)
    return tuple(sorted(found - {workspace}, reverse=True))


def _without_ways_back(env: Mapping[str, str], checkouts: _Checkouts) -> dict[str, str]:
    """A variable that is such a path is dropped, a list loses those entries, and one within other text is turned."""
    kept = {}
    for name, value in env.items():
        if name in _ALWAYS_KEPT or name.startswith(_KEPT_PREFIXES):
            kept[name] = value
        elif name in _SHARED_NAMES or (name in _SHARED_FOLDERS and value.startswith(("/", "~"))):
            continue
        elif entries := [entry for entry in value.split(os.pathsep) if not _leads_back(name, entry, checkouts)]:
            kept[name] = relocated(os.pathsep.join(entries), checkouts.others, checkouts.workspace)
    orphans = {each for name, group in _COMPANIONS.items() if name in env and name not in kept for each in group}
    return {name: value for name, value in kept.items() if name not in orphans}


def _leads_back(name: str, entry: str, checkouts: _Checkouts) -> bool:
    if name == "NODE_PATH" and any(checkouts.other_of(str(link)) for link in linked_packages(Path(entry))):
        return True
    virtualenv = {"VIRTUAL_ENV": Path(entry), "PATH": Path(entry).parent}.get(name)
    return bool(checkouts.other_of(entry) or (virtualenv and _has_project_installed(virtualenv, checkouts)))


def _has_project_installed(virtualenv: Path, checkouts: _Checkouts) -> bool:
    """Such a one is the checkout's wherever it lies: a set-up command would point it at the worktree for good."""
    if not os.path.isfile(virtualenv / "pyvenv.cfg"):  # noqa: PTH113 - it takes a name that is too long
        return False
    for pattern in ("*.pth", "*.dist-info/direct_url.json"):
        for file in virtualenv.glob(f"lib/*/site-packages/{pattern}"):
            with suppress(OSError):
                text = os.fsdecode(file.read_bytes())
                if relocated(text, checkouts.others, checkouts.workspace) != text:
                    return True
    return False


def _own_cargo_folders(env: Mapping[str, str], workspace: Path) -> dict[str, str]:
    cargo_home = Path(env.get("CARGO_HOME") or Path(env.get("HOME", "/"), ".cargo"))
    shared = {key for key, names in _CARGO_FOLDERS.items() if any(env.get(name, "").startswith("/") for name in names)}
    for folder in (cargo_home, workspace / ".cargo"):
        with suppress(OSError, ValueError, AttributeError):  # cargo says what is wrong with its own file
            build = tomllib.loads((folder / "config.toml").read_text()).get("build", {})
            shared |= {
                key
                for key in _CARGO_FOLDERS
                if build.get(key) and (folder == cargo_home or build[key].startswith(("/", "..")))
            }
    return {_CARGO_FOLDERS[key][0]: str(annex_of(workspace) / "cargo") for key in shared}


def _own_commands(env: Mapping[str, str], checkouts: _Checkouts) -> dict[str, str]:
    """A command on PATH may be a link into the checkout, as after `npm link`. The worktree's own goes before it."""
    folder = annex_of(checkouts.workspace) / "bin"
    own: dict[str, str] = {}
    for entry in reversed(env.get("PATH", "").split(os.pathsep)):
        if entry.startswith("/") and os.path.isdir(entry):  # noqa: PTH112 - it takes a name that is too long
            own |= _commands_linked_into(checkouts.others, entry, Path(entry).stat().st_mtime_ns)
    for name, path in own.items():
        script = f'#!/bin/sh\nexec {shlex.quote(str(checkouts.workspace / path))} "$@"\n'
        # Not a link: the shell would pass over one whose target a step has deleted.
        write_atomically(folder / name, os.fsencode(script), mode=0o755)
    return {"PATH": f"{folder}{os.pathsep}{env['PATH']}"} if own else {}


@lru_cache(maxsize=256)
def _commands_linked_into(checkouts: tuple[Path, ...], folder: str, _changed: int) -> dict[str, str]:
    """Each with its path in the checkout. A tool that is merely installed there is not the project's code."""
    found = {}
    for command in filter(Path.is_symlink, Path(folder).glob("*")):
        target = Path(os.path.realpath(command))
        if top := next(filter(target.is_relative_to, checkouts), None):
            path = str(target.relative_to(top))
            if not is_in_dependencies(top, path) and not is_within(path, {WORKTREES}):
                found[command.name] = path
    return found


def _own_imports(env: Mapping[str, str], checkouts: _Checkouts) -> dict[str, str]:
    """For an editable install in a Python that cannot be taken off PATH: conda's, pyenv's, the system's."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_PYTHON_STARTUP), env.get("PYTHONPATH")])),
        "TEAMRUN_WORKTREE": str(checkouts.workspace),
        "TEAMRUN_CHECKOUTS": os.pathsep.join(map(str, checkouts.others)),
    }
