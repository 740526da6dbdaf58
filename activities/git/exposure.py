"""The projects in which confined steps have worked, and what those steps could write.

Git runs here with the user's keys and logins, so it must take no program from any such place.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from teamrun.domain.sandbox import Additions, Refusal
from teamrun.store.search_path import entries_outside, leads_into


@dataclass(frozen=True)
class Confined:
    """What to start in place of a command."""

    argv: list[str]
    env: dict[str, str]
    refusals: Callable[[], Sequence[Refusal]] = tuple


Confine = Callable[[Sequence[str], Path, Additions], AbstractContextManager[Confined]]
"""Takes a command and the checkout that it works in."""

# None of these names a program, and git's own files among them are judged one by one.
_ALWAYS_KEPT = ("HOME", "TMPDIR", "SSH_AUTH_SOCK", "GIT_CONFIG", "GIT_AUTHOR_", "GIT_COMMITTER_")


@dataclass(frozen=True)
class Exposure:
    project: Path
    git_folder: Path
    """The project's common one, as it was before any step."""
    checkouts: tuple[Path, ...]
    """The project, the folders of its worktrees, and wherever a step has moved a run."""
    elsewhere: tuple[Path, ...]
    """Temporary folders, caches and folders that the user has allowed."""
    confine: Confine

    @property
    def places(self) -> tuple[Path, ...]:
        return (*self.checkouts, self.git_folder, *self.elsewhere)

    def could_write(self, path: Path) -> bool:
        return path != self.git_folder / "config" and leads_into(self.places, str(path))


_projects: dict[Path, Exposure | None] = {}


def declare(project: Path, exposure: Exposure | None) -> None:
    """None is for a project whose runs are unconfined, which may lie inside one whose runs are not."""
    _projects[project] = exposure


def exposure_of(root: Path, git_folder: Path) -> Exposure | None:
    projects = dict(_projects)
    tops = {top: each for each in projects.values() if each for top in each.checkouts} | projects
    for folder in (root, *root.parents):
        if folder in tops:
            return tops[folder]
    return next((each for each in projects.values() if each and each.git_folder == git_folder), None)


def without_exposed(env: Mapping[str, str]) -> dict[str, str]:
    """A list such as PATH loses the entries that a step could write. Another variable that names one is dropped."""
    places = tuple(place for each in list(_projects.values()) if each for place in each.places)
    if not places:
        return dict(env)
    kept = {name: _safe_part(places, name, value) for name, value in env.items()}
    return {name: value for name, value in kept.items() if value is not None}


@lru_cache(maxsize=2048)
def _safe_part(places: tuple[Path, ...], name: str, value: str) -> str | None:
    if name.startswith(_ALWAYS_KEPT):
        return value
    entries = value.split(os.pathsep)
    if name in {"PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH"}:
        entries = list(entries_outside(places, entries))
    else:
        entries = [entry for entry in entries if not (entry.startswith("/") and leads_into(places, entry))]
    rest = os.pathsep.join(entries)
    return rest if entries and not any(f"{place}/" in rest for place in places) else None
