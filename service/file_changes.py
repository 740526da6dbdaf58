"""Noticing that files which the page shows have changed, whoever changed them."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from pathlib import Path

from teamrun.domain.model import Model
from teamrun.store.edits import revision_of
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.saved_items import Kind
from teamrun.store.team_folders import ROO_TEAMS

POLL_SECONDS = 0.2
"""Polling, unlike the system's file events, works for folders that do not exist yet, links and network disks."""


class Versions(Model):
    """A version for each kind of file, which changes when one of those files does."""

    teams: str
    skills: str
    prompts: str
    agents: str
    settings: str


def _version(paths: Iterable[Path]) -> str:
    seen = []
    for path in paths:
        with suppress(OSError):
            found = path.stat()
            seen.append((str(path), found.st_ino, found.st_size, found.st_mtime_ns))
    return revision_of(repr(sorted(seen)).encode())


def versions(home: Home, project: Path | None) -> Versions:
    roots = [home.root, project / PROJECT_FOLDER] if project else [home.root]
    patterns = {kind.value: [f"{kind}/[!.]*{kind.ending}"] for kind in Kind}
    patterns |= {"teams": ["teams/[!.]*", "deleted-templates/[!.]*"], "settings": ["settings.toml"]}
    files = {
        name: [path for root in roots for pattern in globs for path in root.glob(pattern)]
        for name, globs in patterns.items()
    }
    files["teams"] += (project / ROO_TEAMS).glob("*.json") if project else []
    return Versions(**{name: _version(paths) for name, paths in files.items()})


async def watch(home: Home, project: Path | None) -> AsyncIterator[Versions]:
    """Yields the versions at once, and then on each change."""
    last = None
    while True:
        if (now := await asyncio.to_thread(versions, home, project)) != last:
            yield (last := now)
        await asyncio.sleep(POLL_SECONDS)
