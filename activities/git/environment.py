"""Keeps an inherited environment from pointing into the wrong checkout."""

import os
from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.git.repository import REDIRECTING_VARIABLES, WORKTREES

# Each only describes an environment that the variable before it activates.
_COMPANIONS = {"VIRTUAL_ENV": ("VIRTUAL_ENV_PROMPT",), "CONDA_PREFIX": ("CONDA_DEFAULT_ENV", "CONDA_PROMPT_MODIFIER")}
# Who the user is and where teamrun lives hold in every checkout, even when a home folder is the project.
_ALWAYS_KEPT = ("HOME", "TMPDIR", "SHELL", "SSH_AUTH_SOCK", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
_KEPT_PREFIXES = ("TEAMRUN_", "XDG_", "GIT_CONFIG")


def workspace_environment(env: Mapping[str, str], project: Path, workspace: Path) -> dict[str, str]:
    """`env` for a command in `workspace`: without the paths into `project`, if that is another checkout.

    A variable that is such a path is dropped; a list of paths loses only those entries.
    """
    project, workspace = project.resolve(), workspace.resolve()
    kept = {name: value for name, value in env.items() if name not in REDIRECTING_VARIABLES}
    is_subfolder = workspace.is_relative_to(project) and not any(
        folder.name == WORKTREES or (folder / ".git").exists()
        for folder in (workspace, *workspace.parents)
        if folder != project and folder.is_relative_to(project)
    )
    if is_subfolder:
        return kept

    for name, value in list(kept.items()):
        if name in _ALWAYS_KEPT or name.startswith(_KEPT_PREFIXES):
            continue
        if entries := [entry for entry in value.split(os.pathsep) if not _is_foreign(entry, project, workspace)]:
            kept[name] = os.pathsep.join(entries)
        else:
            del kept[name]
    orphans = {
        companion for name, group in _COMPANIONS.items() if name in env and name not in kept for companion in group
    }
    return {name: value for name, value in kept.items() if name not in orphans} | {"PWD": str(workspace)}


def _is_foreign(entry: str, project: Path, workspace: Path) -> bool:
    """Either checkout may be inside the other, so the innermost one that holds the path decides.

    Each folder is resolved apart: a virtualenv's python is a link out of the project, and still belongs to it.
    """
    if entry.startswith("/"):
        path = Path(os.path.normpath(entry))
        for folder in (path, *path.parents):
            real = Path(os.path.realpath(folder))
            if owners := [checkout for checkout in (project, workspace) if real.is_relative_to(checkout)]:
                return max(owners) == project
    return False
