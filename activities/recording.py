"""Writing a run's news down, and reading its state back."""

import asyncio
import logging
from contextlib import suppress

from temporalio import activity

from teamrun.activities import git
from teamrun.activities.job import carries_out
from teamrun.activities.resources import RESOURCES, Resources
from teamrun.domain.run.commands import Result
from teamrun.domain.run.state import State
from teamrun.store.history.runs import Record

log = logging.getLogger(__name__)


def _keep_checkpoints(order: Record) -> None:
    snapshots = (snapshot for visit in order.visits for snapshot in (visit.checkpoint, visit.before, visit.after))
    for snapshot in {(each.tree, each.details): each for each in snapshots if each}.values():
        with suppress(git.WorkspaceMissingError):
            try:
                git.keep(order.run, snapshot)
            except git.GitError as error:  # the objects are there, and git spares new ones for two weeks
                log.warning("A checkpoint of run %s is not protected from git gc: %s", order.run, error)


def _standing(order: Record) -> dict[str, object]:
    view = order.view
    steps, stalled = [step.id for step in view.steps], view.stalled and view.stalled.reason
    return {"run": order.run, "team": view.team, "status": view.status, "steps": steps, "stalled": stalled}


@carries_out
async def record(resources: Resources, order: Record) -> Result:
    last, resources.latest[order.run] = resources.latest.get(order.run), order
    if not last or _standing(last) != _standing(order):
        log.info("Run %s is %s", order.run, order.view.status, extra={"fields": _standing(order)})
    try:
        resources.runs.record(order)
    finally:
        resources.news.publish(order.run)
    if order.view.status.closed:
        resources.forget(order.run)
    if order.visits:
        await asyncio.to_thread(_keep_checkpoints, order)
    return Result()


def stored_state(resources: Resources, run: str) -> State | None:
    """The state for a new execution to go on from. None if the run is closed, or is none of ours."""
    execution = resources.runs.execution(run)
    if not execution or resources.runs.detail(run).status.closed:
        return None
    return resources.runs.state(run).model_copy(update={"epoch": execution[0] + 1})


@activity.defn
async def commit_point() -> None:
    """Does nothing. Temporal starts it only once all that the workflow has decided is in its history."""


@activity.defn
async def recover(run: str) -> State | None:
    return stored_state(RESOURCES.get(), run)
