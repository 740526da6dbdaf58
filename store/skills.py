"""Skills: folders that hold a `SKILL.md`. A project's skill hides a global one of the same name."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from teamrun.store.home import Home
from teamrun.store.shelves import Kind, Shelf

_NOT_COPIED = shutil.ignore_patterns(".git")


def list_skills(home: Home, project: Path | None) -> dict[str, Path]:
    """Each skill's `SKILL.md`, by name."""
    return Shelf(home, project, Kind.SKILLS).paths()


def find_skill(home: Home, project: Path | None, name: str) -> Path:
    return Shelf(home, project, Kind.SKILLS).locate(name)


def copies_for_run(home: Home, run: str, skills: Mapping[str, str]) -> dict[str, str]:
    """Each skill's `SKILL.md` in a copy of its folder, so that rewriting a skill changes nothing in a live run."""
    if not skills:
        return {}
    home.run_scratch(run).mkdir(parents=True, exist_ok=True)
    shelf = Path(tempfile.mkdtemp(prefix=".loaded-", dir=home.run_scratch(run)), Kind.SKILLS)
    for name, file in skills.items():
        shutil.copytree(Path(file).parent, shelf / name, ignore_dangling_symlinks=True, ignore=_NOT_COPIED)
    return {name: str(shelf / name / Path(file).name) for name, file in skills.items()}
