"""Following a project whose folder was moved or renamed. It is known by the hidden refs of its last runs."""

import asyncio
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.store.history.projects import Projects

RUNS_TRIED = 10
"""A run that ended before its first step left no ref."""


def _former_folders(projects: Projects, folder: Path) -> list[str]:
    gone = [each.path for each in projects.listing() if each.missing and each.path != str(folder)]
    owners = {run: project for project in gone for run in projects.last_runs(project, RUNS_TRIED)}
    with suppress(TeamrunError, OSError, ValueError):  # the caller may name anything as a folder
        return sorted({owners[run] for run in git.runs_with_refs(folder, owners)}) if owners else []
    return []


async def follow_move(resources: Resources, folder: Path) -> None:
    """Gives the project at `folder` the runs, tickets and triggers that it had elsewhere."""
    projects = Projects(resources.database)
    for former in await asyncio.to_thread(_former_folders, projects, folder):
        projects.move(former, str(folder))
        resources.inputs.cache_clear()
        resources.feed.publish("")
