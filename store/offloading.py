"""Where the runs of a project start, if the user has offloaded it."""

from collections.abc import Mapping
from pathlib import Path

from teamrun.domain.settings import Offload


def offloaded(projects: Mapping[str, Offload], folder: Path) -> Offload | None:
    """Where the folder's runs are offloaded to, by the innermost project that holds it."""
    by_place = {Path(project).expanduser().resolve(): there for project, there in projects.items()}
    place = folder.expanduser().resolve()
    return next((by_place[each] for each in (place, *place.parents) if each in by_place), None)
