"""Writing a run's news down, and reading its state back."""

import asyncio
import logging
import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from temporalio import activity

from teamrun.activities import git
from teamrun.activities.resources import RESOURCES, LatestRecord, Resources
from teamrun.activities.runner import attempt, heartbeating, refuse_superseded
from teamrun.domain.report import Report
from teamrun.domain.run.context import Entry, Run
from teamrun.domain.run.execution import Record
from teamrun.domain.run.results import Done
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView, view
from teamrun.domain.run.visit import Visit
from teamrun.domain.text import shorten

log = logging.getLogger(__name__)

DETAILS_QUOTED = 4000


def _keep_checkpoints(run: str, visits: Iterable[Visit]) -> None:
    snapshots = (snapshot for visit in visits for snapshot in (visit.checkpoint, visit.before, visit.after))
    for snapshot in {(each.tree, each.details): each for each in snapshots if each}.values():
        with suppress(git.WorkspaceMissingError):
            try:
                git.keep(run, snapshot)
            except git.GitError as error:  # the objects are there, and git spares new ones for two weeks
                log.warning("A checkpoint of run %s is not protected from git gc: %s", run, error)


def _quote_reports(resources: Resources, run: str, entries: list[Entry]) -> None:
    """The workflow knows a report only by its key and its summary."""
    for entry in entries:
        if entry.report and (report := resources.documents.find(run, Report, entry.report)):
            parts = [entry.detail, shorten(report.details, DETAILS_QUOTED), *(f"Risk: {risk}" for risk in report.risks)]
            entry.detail = "\n".join(filter(None, parts))


def _for_the_log(now: RunView) -> dict[str, object]:
    steps, stalled = [step.id for step in now.steps], now.stalled and now.stalled.reason
    return {"run": now.id, "team": now.team, "status": now.status, "steps": steps, "stalled": stalled}


async def write_record(resources: Resources, record: Record) -> Done:
    state, run = record.state, record.state.run
    last, now = resources.latest.get(run), view(Run(state, datetime.now(UTC)))
    if now.status.closed:  # only now has each earlier record done writing to a rehearsal's repository, which is there
        shutil.rmtree(resources.home.run_scratch(run), ignore_errors=True)
    resources.latest[run] = LatestRecord(state, now, record.number)
    if not last or _for_the_log(last.view) != _for_the_log(now):
        log.info("Run %s is %s", run, now.status, extra={"fields": _for_the_log(now)})
    try:
        _quote_reports(resources, run, record.news.entries)
        resources.runs.record(record, now)
    finally:
        resources.feed.publish(run)
    resources.forget_commands(state)
    if now.status.closed:
        resources.forget(run)
        if earlier := resources.inputs(run).follows:  # if this one was cancelled, that one's work waits again
            resources.feed.publish(earlier)
    if record.news.visits:
        await asyncio.to_thread(_keep_checkpoints, run, record.news.visits.values())
    return Done()


async def _write_in_turn(resources: Resources, record: Record) -> Done:
    """An attempt that Temporal has given up may yet arrive, after a later record."""
    state = record.state
    refuse_superseded(resources, state.run, state.epoch)
    last = resources.latest.get(state.run)
    overtaken = last and (last.state.epoch, last.number) > (state.epoch, record.number)
    return Done() if overtaken else await write_record(resources, record)


@activity.defn(name="record")
async def record_activity(record: Record) -> Any:  # noqa: ANN401 - see `runner.ACTIVITIES`
    writing = asyncio.create_task(attempt(_write_in_turn(RESOURCES.get(), record)))
    return (await heartbeating(writing)).model_copy(update={"key": str(record.number)})


def stored_state(resources: Resources, run: str) -> State | None:
    """The state for a new execution to go on from. None if the run is closed, or is none of ours."""
    execution = resources.runs.execution(run)
    if not execution or resources.runs.detail(run).status.closed:
        return None
    return resources.runs.state(run).model_copy(update={"epoch": execution[0] + 1})


@activity.defn
async def recover(run: str) -> State | None:
    return stored_state(RESOURCES.get(), run)
