"""Keeps the machine awake while a run is at work."""

import asyncio
import logging
import threading

from teamrun.activities.resources import Resources

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5
"""No machine falls asleep faster, and a hand-off should not pay for a look at every run."""


def _hold(until: threading.Event) -> None:
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        if not mode.active:
            log.info("This machine offers no way to keep it awake.")
        until.wait()


async def keep_awake(resources: Resources) -> None:
    released: threading.Event | None = None
    while True:
        await asyncio.sleep(SETTLE_SECONDS)
        at_work = any(record.view.moving for record in resources.latest.values())
        if at_work and not released:
            released = threading.Event()
            threading.Thread(target=_hold, args=(released,), daemon=True).start()
        elif released and not at_work:
            released.set()
            released = None
