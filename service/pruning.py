"""Removing old history: database rows, run folders and hidden git refs."""

import asyncio
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import Field

from teamrun.activities.git import WorkspaceMissingError, has_worktree
from teamrun.activities.git.pruning import drop_refs, holds_saved_work
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.snapshot import Snapshot
from teamrun.store.history.upkeep import Upkeep


class Pruning(Model):
    older_than_days: int = Field(default=90, ge=0, le=36_500)
    """Since the run closed."""
    saved_work: bool = False
    """Also runs that hold work which a rewind, a restore or the removal of a checkout saved."""
    dry_run: bool = False


class Pruned(Model):
    runs: list[str] = []
    kept: dict[str, str] = {}
    """Old runs that stay, and why."""


async def _clear_repository(resources: Resources, run: str, pruning: Pruning) -> None:
    place = (resources.project(run), run, resources.documents.find(run, Snapshot))
    with suppress(WorkspaceMissingError):
        name = resources.inputs(run).worktree_name
        in_use = await asyncio.to_thread(has_worktree, place[0], name) if name else False
        if in_use:
            raise TeamrunError(f"Its ticket's next run builds on it, as .worktrees/{name} still holds work.")
        if not pruning.saved_work and await asyncio.to_thread(holds_saved_work, *place):
            raise TeamrunError(f"It holds saved work, under refs/teamrun/{run}/saved/ in {place[0]}.")
        if not pruning.dry_run:
            await asyncio.to_thread(drop_refs, *place)


async def prune(resources: Resources, pruning: Pruning) -> Pruned:
    """A run's row goes last, so a prune that is cut short can be repeated."""
    upkeep, pruned = Upkeep(resources.database), Pruned()
    moment = datetime.now(UTC) - timedelta(days=pruning.older_than_days)
    for run in await asyncio.to_thread(upkeep.closed_before, moment):
        if staying := [fork for fork in upkeep.forks(run) if fork not in pruned.runs]:
            pruned.kept[run] = f"Its fork {staying[0]} stays, and builds on its checkpoints."
            continue
        try:
            await _clear_repository(resources, run, pruning)
        except TeamrunError as error:
            pruned.kept[run] = str(error)
            continue
        if not pruning.dry_run:
            with suppress(FileNotFoundError):
                await asyncio.to_thread(shutil.rmtree, resources.home.run_folder(run))
            upkeep.remove(run)
        pruned.runs.append(run)
    resources.news.publish_all()
    return pruned
