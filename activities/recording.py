"""Writing a run's news down, and reading its state back."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime

from temporalio import activity

from teamrun.activities import git
from teamrun.activities.resources import RESOURCES, Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.run.commands import Result
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView, view
from teamrun.store.history.records import OUT_OF_STEP, LatestRecord, Record

log = logging.getLogger(__name__)


def _keep_checkpoints(order: Record) -> None:
    snapshots = (snapshot for visit in order.visits for snapshot in (visit.checkpoint, visit.before, visit.after))
    for snapshot in {(each.tree, each.details): each for each in snapshots if each}.values():
        with suppress(git.WorkspaceMissingError):
            try:
                git.keep(order.run, snapshot)
            except git.GitError as error:  # the objects are there, and git spares new ones for two weeks
                log.warning("A checkpoint of run %s is not protected from git gc: %s", order.run, error)


def _for_the_log(now: RunView) -> dict[str, object]:
    steps, stalled = [step.id for step in now.steps], now.stalled and now.stalled.reason
    return {"run": now.id, "team": now.team, "status": now.status, "steps": steps, "stalled": stalled}


@command_activity
async def record(resources: Resources, order: Record) -> Result:
    last = resources.latest.get(order.run)
    if not order.number:
        state = State.model_validate_json(order.changes.parts)
    elif last and last.leads_to(order):
        state = order.changes.applied_to(last.state)
    else:
        return Result(key=OUT_OF_STEP)
    now = view(Run(state, datetime.now(UTC)))
    standing = resources.latest[order.run] = LatestRecord(state, now)
    if not last or _for_the_log(last.view) != _for_the_log(now):
        log.info("Run %s is %s", order.run, now.status, extra={"fields": _for_the_log(now)})
    try:
        resources.runs.record(order, now)
        standing.stored = (order.series, order.number)
    finally:
        resources.feed.publish(order.run)
    if now.status.closed:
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
