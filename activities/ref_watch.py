"""Reports what became of the user's branches, tags and stash while a step or a check was at work."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.confined_git import is_confined
from teamrun.activities.git import ref_moves
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.ref_moves import RefRisk, Refs
from teamrun.domain.run.state import digest
from teamrun.domain.settings import Permissions
from teamrun.domain.text import printable

log = logging.getLogger(__name__)


async def begin(resources: Resources, run: str, who: str, root: Path) -> None:
    """From a worktree, a confined step can reach only the branches of other runs."""
    await end(resources, run, who)
    with suppress(git.WorkspaceMissingError):
        is_linked = len((await asyncio.to_thread(git.layout, root)).git_folders) > 1
        is_unattended = resources.settings(run).permissions is Permissions.WORKSPACE  # under `ask` a CLI is unconfined
        is_walled_in = is_linked and is_unattended and is_confined(resources, run)
        refs = await asyncio.to_thread(
            ref_moves.watch_refs, root, run, "refs/heads/teamrun/" if is_walled_in else "refs/"
        )
        resources.documents.put(run, refs.model_copy(update={"who": who}), who)


async def end(resources: Resources, run: str, who: str) -> None:
    then = resources.documents.find(run, Refs, who)
    if not (then and then.is_open):
        return
    try:
        moves = await asyncio.to_thread(ref_moves.moves_since, resources.project(run), run, then)
    except TeamrunError as error:  # the run names a broken repository itself, and the comparison is tried again
        log.warning("The refs of run %s cannot be compared: %s", run, error)
        return
    for move in map(printable, moves):
        if not resources.documents.find(run, RefRisk, key := digest(move)):  # parallel steps see the same
            text = f"While {who} was at work, {move}"
            resources.tell([run], "alert", text)
            resources.documents.put(run, RefRisk(text=text), key)
    resources.documents.put(run, Refs(root=then.root, is_open=False), who)


async def end_all(resources: Resources, run: str) -> None:
    for then in resources.documents.every(run, Refs):
        await end(resources, run, then.who)
    await asyncio.to_thread(ref_moves.stop_watching, resources.project(run), run)


def risks(resources: Resources, run: str) -> list[str]:
    return [risk.text for risk in resources.documents.every(run, RefRisk)]
