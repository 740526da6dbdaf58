"""Keeps the machine awake while a run is at work."""

import asyncio
import logging
import threading
from collections.abc import Iterable
from contextlib import suppress

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5
"""No machine falls asleep faster, and a hand-off should not pay for a look at every run."""


def _hold(until: threading.Event) -> None:
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        if not mode.active:
            log.info("This machine offers no way to keep it awake.")
        until.wait()


def moving_runs(resources: Resources, before: Iterable[str]) -> set[str]:
    """A run in a long turn has not been heard from since the service started, so those of `before` are looked up."""
    unheard = (run for run in before if run not in resources.latest and resources.runs.exists(run))
    still = {run for run in unheard if resources.runs.detail(run).moving}
    return still | {run for run, record in resources.latest.items() if record.view.moving}


async def keep_awake(resources: Resources) -> None:
    released: threading.Event | None = None
    at_work: set[str] | None = None
    while True:
        await asyncio.sleep(SETTLE_SECONDS)
        with suppress(TeamrunError):  # the reconciler names a history that cannot be read
            before = [run.id for run in resources.runs.open() if run.moving] if at_work is None else at_work
            at_work = moving_runs(resources, before)
        if at_work and not released:
            released = threading.Event()
            threading.Thread(target=_hold, args=(released,), daemon=True).start()
        elif released and not at_work:
            released.set()
            released = None
