"""The Temporal Schedule of each cron trigger."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from temporalio import activity
from temporalio import client as sdk
from temporalio.worker import Worker

from teamrun.domain.backlog import cron
from teamrun.domain.backlog.triggers import Trigger
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.workflows.trigger import PATIENCE, TICK_ACTIVITY, TriggerWorkflow

_PREFIX = "teamrun-trigger-"


def _ranges(values: Iterable[int]) -> list[sdk.ScheduleRange]:
    return [sdk.ScheduleRange(value) for value in sorted(set(values))]


def spec(trigger: Trigger) -> sdk.ScheduleSpec:
    """A Schedule that covers the cron line, which Temporal reads otherwise than cron does. Extra ticks do no harm."""
    line = cron.parse(trigger.cron or "", trigger.timezone or "", datetime.now(UTC))
    any_day, any_weekday = _ranges(range(1, 32)), _ranges(range(7))
    days = any_day if min(line.days) < 0 else _ranges(line.days)  # such as the month's last
    weekdays = _ranges((day if isinstance(day, int) else day[0]) % 7 for day in line.weekdays)
    calendars = [
        sdk.ScheduleCalendarSpec(
            second=_ranges(line.seconds),
            minute=_ranges(line.minutes),
            hour=_ranges(line.hours),
            day_of_month=of_month,
            month=_ranges(line.months),
            day_of_week=of_week,
        )
        for of_month, of_week in ([(days, weekdays)] if line.day_and else [(days, any_weekday), (any_day, weekdays)])
    ]
    return sdk.ScheduleSpec(calendars=calendars, time_zone_name=trigger.timezone)


class Schedules:
    def __init__(self, temporal: TemporalConnection) -> None:
        self._temporal = temporal
        self._queue = f"{temporal.task_queue}-triggers"

    async def put(self, trigger: Trigger) -> None:
        name = _PREFIX + trigger.id
        schedule = sdk.Schedule(
            action=sdk.ScheduleActionStartWorkflow(
                TriggerWorkflow.run, id=name, task_queue=self._queue, execution_timeout=PATIENCE
            ),
            spec=spec(trigger),
            policy=sdk.SchedulePolicy(overlap=sdk.ScheduleOverlapPolicy.SKIP, catchup_window=timedelta(minutes=1)),
            state=sdk.ScheduleState(note=trigger.name, paused=trigger.paused),
        )

        async def call(client: sdk.Client) -> None:
            try:
                await client.create_schedule(name, schedule)
            except sdk.ScheduleAlreadyRunningError:
                await client.get_schedule_handle(name).update(lambda _: sdk.ScheduleUpdate(schedule))

        await self._temporal.call(call)

    async def remove(self, trigger: Trigger) -> None:
        with suppress(ClosedError):
            await self._temporal.call(lambda client: client.get_schedule_handle(_PREFIX + trigger.id).delete())

    async def is_paused(self, trigger: Trigger) -> bool:
        """Whether the trigger's Schedule is paused. A Schedule that Temporal has lost is made again."""
        try:
            found = await self._temporal.call(
                lambda client: client.get_schedule_handle(_PREFIX + trigger.id).describe()
            )
        except ClosedError:
            await self.put(trigger)
            return trigger.paused
        return found.schedule.state.paused

    async def worker(self, on_tick: Callable[[str], Awaitable[str]]) -> Worker:
        """`on_tick` is given a trigger's id, and says what came of it."""

        @activity.defn(name=TICK_ACTIVITY)
        async def tick() -> str:
            return await on_tick((activity.info().workflow_id or "").removeprefix(_PREFIX).partition("-")[0])

        async def make(client: sdk.Client) -> Worker:
            return Worker(
                client,
                task_queue=self._queue,
                build_id="teamrun",
                workflows=[TriggerWorkflow],
                activities=[tick],
                max_cached_workflows=0,
            )

        return await self._temporal.call(make)
