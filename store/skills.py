"""Skills: folders that hold a `SKILL.md`. A project's skill hides a global one of the same name."""

from pathlib import Path

from teamrun.domain.errors import NotFoundError
from teamrun.domain.validation.suggestions import suggest
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER


def list_skills(home: Home, project: Path | None) -> dict[str, Path]:
    """Each skill's `SKILL.md`, by name."""
    files = [file for folder in reversed(_folders(home, project)) for file in folder.glob("*/SKILL.md")]
    return dict(sorted({file.parent.name: file for file in files if file.is_file()}.items()))


def find_skill(home: Home, project: Path | None, name: str) -> Path:
    skills = list_skills(home, project)
    if name not in skills:
        places = " or ".join(str(folder / name / "SKILL.md") for folder in _folders(home, project))
        raise NotFoundError(f"There is no skill {name!r}. {suggest(name, skills)} To add it, write {places}.")
    return skills[name]


def _folders(home: Home, project: Path | None) -> list[Path]:
    return [project / PROJECT_FOLDER / "skills", home.skills] if project else [home.skills]
