"""Removing old history: database rows, run folders and hidden git refs."""

import asyncio
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from pydantic import Field

from teamrun.activities.git import WorkspaceMissingError, has_worktree
from teamrun.activities.git.pruning import Refs, drop_refs, hidden_refs, holds_saved_work
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.run.view import workflow_id
from teamrun.domain.snapshot import Snapshot
from teamrun.service.temporal.sealing import forget_owners
from teamrun.store.history.maintenance import Maintenance
from teamrun.store.settings import load_settings

BATCH = 500
_COUNTED = "A quota still counts it, and would let more runs start without it."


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


def _refs_to_drop(resources: Resources, run: str, pruning: Pruning) -> Refs:
    """Raises why the run must stay."""
    project, name = resources.project(run), resources.inputs(run).worktree_name
    if resources.runs.unmerged(run):
        raise TeamrunError(f"Its work is not merged. Land it with `teamrun merge {run}`, or dismiss the run.")
    try:
        if name and has_worktree(project, name):
            raise TeamrunError(f"Its ticket's next run builds on it, as the worktree {name} still holds work.")
        refs = hidden_refs(project, run, resources.documents.find(run, Snapshot))
    except WorkspaceMissingError:
        return {}
    if not pruning.saved_work and holds_saved_work(run, refs):
        raise TeamrunError(f"It holds saved work, under refs/teamrun/{run}/saved/ in {project}.")
    return refs


def _clear_repository(resources: Resources, runs: list[str], pruning: Pruning, pruned: Pruned) -> list[str]:
    """Returns those that may go, and notes why the others stay."""
    maintenance, going = Maintenance(resources.database), dict[str, Refs]()
    for run in runs:
        if staying := [fork for fork in maintenance.forks(run) if fork not in going and fork not in pruned.runs]:
            pruned.kept[run] = f"Its fork or follow-up {staying[0]} stays, and builds on its checkpoints."
            continue
        try:
            going[run] = _refs_to_drop(resources, run, pruning)
        except TeamrunError as error:
            pruned.kept[run] = str(error)
    try:
        drop_refs(() if pruning.dry_run else going.values())
    except TeamrunError as error:
        pruned.kept |= dict.fromkeys(going, str(error))
        return []
    return list(going)


def _counted_by_quotas(resources: Resources) -> set[str]:
    periods = [timedelta(hours=quota.hours) for quota in load_settings(resources.home, None).quotas]
    return {run.id for run in resources.runs.open_since(datetime.now(UTC) - max(periods))} if periods else set()


def _is_gone(resources: Resources, workflow: str) -> bool:
    return not resources.runs.exists(workflow.removeprefix(workflow_id("")))


async def prune(resources: Resources, pruning: Pruning) -> Pruned:
    """A run's row goes last, so a prune that is cut short can be repeated."""
    maintenance, pruned = Maintenance(resources.database), Pruned()
    moment = datetime.now(UTC) - timedelta(days=pruning.older_than_days)
    by_project = await asyncio.to_thread(maintenance.closed_before, moment)
    counted = await asyncio.to_thread(_counted_by_quotas, resources)
    pruned.kept = {run: _COUNTED for runs in by_project.values() for run in runs if run in counted}
    by_project = {project: [run for run in runs if run not in counted] for project, runs in by_project.items()}
    for batch in (runs[at : at + BATCH] for runs in by_project.values() for at in range(0, len(runs), BATCH)):
        going = await asyncio.to_thread(_clear_repository, resources, batch, pruning, pruned)
        for run in () if pruning.dry_run else going:
            with suppress(FileNotFoundError):
                await asyncio.to_thread(shutil.rmtree, resources.home.run_folder(run))
            maintenance.remove(run)
        pruned.runs += going
    if not pruning.dry_run:
        await asyncio.to_thread(forget_owners, resources.home, partial(_is_gone, resources))
    resources.feed.publish_all()
    return pruned
