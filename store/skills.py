"""Skills: folders that hold a `SKILL.md`. A project's skill hides a global one of the same name."""

from pathlib import Path

from teamrun.store.home import Home
from teamrun.store.shelves import Kind, Shelf


def list_skills(home: Home, project: Path | None) -> dict[str, Path]:
    """Each skill's `SKILL.md`, by name."""
    return Shelf(home, project, Kind.SKILLS).paths()


def find_skill(home: Home, project: Path | None, name: str) -> Path:
    return Shelf(home, project, Kind.SKILLS).locate(name)
