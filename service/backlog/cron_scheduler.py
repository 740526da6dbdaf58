"""Fires cron triggers when they are due. Temporal's Schedules wake it, and it makes up for a lost tick."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from teamrun.domain.backlog.cron import next_time
from teamrun.domain.backlog.triggers import Firing, FiringOutcome, Trigger
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.service.backlog.launcher import HeldBackError, Launcher
from teamrun.service.backlog.schedules import Schedules

log = logging.getLogger(__name__)

ROUND_SECONDS = 60
ON_TIME = timedelta(minutes=5)
HISTORY = timedelta(days=90)


def next_after(trigger: Trigger, time: datetime) -> datetime | None:
    return next_time(trigger.cron, trigger.timezone or "", time) if trigger.cron and not trigger.paused else None


class CronScheduler:
    def __init__(self, launcher: Launcher, schedules: Schedules) -> None:
        self._launcher = launcher
        self._store = launcher.store
        self._schedules = schedules
        self.changing = asyncio.Lock()
        """Held while a trigger and its Schedule may disagree."""
        self.woken = asyncio.Event()

    async def fire_if_due(self, trigger_id: str) -> str:
        """A due trigger fires once, however many times were missed and however often this is called."""
        trigger, now = self._store.find(trigger_id), datetime.now(UTC)
        if not (trigger and trigger.next_at and trigger.next_at <= now):
            return "Nothing is due."
        firing, launch = Firing(trigger=trigger.id, key=trigger.next_at.isoformat(), at=now), None
        if not trigger.catch_up and (next_after(trigger, now - ON_TIME) or now) > now:
            missed = HeldBackError(
                FiringOutcome.SKIPPED, "Its time passed while teamrun was not running.", notify=False
            )
            firing = self._launcher.hold_back(trigger, firing, missed)
        else:
            launch = self._launcher.fire(firing, trigger.task)
        self._store.save(trigger.model_copy(update={"next_at": next_after(trigger, now)}))
        self._store.forget_before(trigger.id, now - HISTORY)
        firing = await launch if launch else firing
        return f"{firing.outcome}: {firing.run or firing.detail}"

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            working = None
            while True:
                self.woken.clear()
                try:
                    self._launcher.resume()
                    timed = [trigger.id for trigger in self._store.listing() if trigger.next_at]
                    if timed and not working:
                        working = tasks.create_task((await self._schedules.worker(self.fire_if_due)).run())
                    for trigger in timed:
                        try:
                            await self._check(trigger)
                        except BadInputError as error:  # its own fault, such as a time zone that is gone
                            self._give_up(trigger, str(error))
                except TeamrunError as error:
                    log.warning("Triggers could not be checked: %s", error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.woken.wait(), ROUND_SECONDS)

    async def _check(self, trigger_id: str) -> None:
        async with self.changing:
            trigger = self._store.find(trigger_id)
            if trigger and trigger.next_at and await self._schedules.is_paused(trigger):
                self._give_up(trigger_id, "Someone paused its Schedule in Temporal.")
        await self.fire_if_due(trigger_id)

    def _give_up(self, trigger_id: str, cause: str) -> None:
        if trigger := self._store.find(trigger_id):
            self._store.save(trigger.model_copy(update={"paused": True, "next_at": None}))
            remedy = f'`teamrun triggers resume "{trigger.name}"` has it go on.'
            self._launcher.notify(trigger, f"paused {trigger.next_at}", "is paused", f"{cause} {remedy}")
