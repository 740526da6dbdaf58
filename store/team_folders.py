"""Where team files lie. Shell completion imports this, so it reads no team."""

from collections.abc import Iterator
from pathlib import Path

from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER

TEMPLATES = Path(__file__).parent / "templates"
SUFFIXES = (".yaml", ".yml", ".json")
ROO_TEAMS = ".roo/teams"
DELETED_TEMPLATES = "deleted-templates"
"""In the home: an empty file for each."""


def _ids_in(folder: Path) -> Iterator[str]:
    files = (path for path in folder.glob("[!.]*") if not path.name.endswith(".schema.json"))
    return (path.stem for path in files if path.suffix.lower() in SUFFIXES)


def team_ids(home: Home, project: Path | None, cwd: Path) -> list[str]:
    """Of the teams that can be named in `cwd`."""
    folders = [home.teams]
    if project:
        packages = (folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(project))
        folders += [project / ROO_TEAMS, *(package / PROJECT_FOLDER / "teams" for package in packages)]
    templates = (name for name in _ids_in(TEMPLATES) if not (home.root / DELETED_TEMPLATES / name).exists())
    return sorted({*templates, *(name for folder in folders for name in _ids_in(folder))})
