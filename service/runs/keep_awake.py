"""Keeps the machine awake while a run is at work, and tells the runs if it slept all the same."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.events import Slept
from teamrun.domain.run.stopwatch import SHORTEST_SLEEP_SECONDS
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5
"""No machine falls asleep faster, and a hand-off should not pay for a look at every run."""


def _hold(until: threading.Event) -> None:
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        if not mode.active:
            log.info("This machine offers no way to keep it awake.")
        until.wait()


async def _pass_time(temporal: TemporalConnection, runs: Iterable[str]) -> None:
    """The monotonic clock stands still while the machine sleeps, and the wall clock does not."""
    since, began = datetime.now(UTC), time.monotonic()
    await asyncio.sleep(SETTLE_SECONDS)
    slept = Slept(since=since, seconds=(datetime.now(UTC) - since).total_seconds() - (time.monotonic() - began))
    for run in runs if slept.seconds >= SHORTEST_SLEEP_SECONDS else ():
        with suppress(TeamrunError):
            await temporal.with_run(run, lambda handle: handle.signal(TeamRun.meter, slept))


async def keep_awake(resources: Resources, temporal: TemporalConnection) -> None:
    released: threading.Event | None = None
    at_work: set[str] = set()
    while True:
        await _pass_time(temporal, at_work)
        with suppress(TeamrunError):  # the reconciler names a history that cannot be read
            at_work = resources.runs.moving()
        if at_work and not released:
            released = threading.Event()
            threading.Thread(target=_hold, args=(released,), daemon=True).start()
        elif released and not at_work:
            released.set()
            released = None
