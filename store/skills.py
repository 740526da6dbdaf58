"""Skills: folders that hold a `SKILL.md`. A project's skill hides a global one of the same name."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.store.home import Home
from teamrun.store.saved_items import Kind, SavedItems

_NOT_COPIED = shutil.ignore_patterns(".git")
_LOADED = ".loaded"
_ORIGINALS = "originals"


def find_skill(home: Home, project: Path | None, name: str) -> Path:
    return SavedItems(home, project, Kind.SKILLS).locate(name)


def loaded_folder(home: Home, run: str) -> Path:
    """The folder of all a run's copies, so that a console that is open may also read those of a later edit."""
    return home.run_scratch(run) / _LOADED


def _copy_read_only(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    Path(target).chmod(Path(source).stat().st_mode & 0o555)


def copies_for_run(home: Home, run: str, skills: Mapping[str, str]) -> dict[str, str]:
    """Each skill's `SKILL.md` in a copy of its folder, so that rewriting a skill changes nothing in a live run."""
    if not skills:
        return {}
    loaded_folder(home, run).mkdir(parents=True, exist_ok=True)
    items = Path(tempfile.mkdtemp(dir=loaded_folder(home, run)), Kind.SKILLS)
    for name, file in skills.items():
        shutil.copytree(
            Path(file).parent,
            items / name,
            ignore=_NOT_COPIED,
            copy_function=_copy_read_only,
            ignore_dangling_symlinks=True,
        )
    items.with_name(_ORIGINALS).write_bytes(b"\0".join(map(os.fsencode, skills.values())))
    return {name: str(items / name / Path(file).name) for name, file in skills.items()}


def _originals(record: Path) -> list[Path]:
    with suppress(FileNotFoundError):  # the run has just closed
        return [Path(os.fsdecode(name)) for name in record.read_bytes().split(b"\0")]
    return []


def original_folders(home: Home, run: str, workspace: Path) -> list[Path]:
    """The folders of the skills that the run has copies of, except one that holds the workspace."""
    records = loaded_folder(home, run).glob(f"*/{_ORIGINALS}")
    folders = {file.parent.resolve() for record in records for file in _originals(record) if file.exists()}
    return sorted(folder for folder in folders if not workspace.is_relative_to(folder))


def run_that_loaded(home: Home, skill: Path) -> str | None:
    """An open run that has a copy of this `SKILL.md`."""
    records = sorted(home.scratch.glob(f"*/{_LOADED}/*/{_ORIGINALS}"))
    return next((record.parents[2].name for record in records if skill in _originals(record)), None)
