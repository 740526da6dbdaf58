"""When a cron line is due."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from teamrun.domain.errors import BadInputError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@annually": "0 0 1 1 *",
    "@yearly": "0 0 1 1 *",
}
TIMES_SHOWN = 3
_EXAMPLE = 'Give minute, hour, day, month and weekday, as in "0 3 * * mon-fri".'


def _with_sunday_last(cron: str) -> str:
    """Sunday is both 0 and 7, and only as 7 can it end a range such as `fri-sun`."""
    *others, weekdays = cron.split() or [""]
    return " ".join(
        [*others, re.sub(r"\b(mon|tue|wed|thu|fri|sat|[1-6])-(?:sun|0)\b", r"\1-7", weekdays, flags=re.IGNORECASE)]
    )


def parse(cron: str, timezone: str, after: datetime) -> CronSim:
    try:
        zone = ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        raise BadInputError(f'There is no time zone "{timezone}". Give a name such as Europe/Paris or UTC.') from None
    try:
        return CronSim(_SHORTHANDS.get(cron.strip().lower()) or _with_sunday_last(cron), after.astimezone(zone))
    except CronSimError as error:
        raise BadInputError(f'"{cron}" is no cron line: {str(error).lower()}. {_EXAMPLE}') from None


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    """The next due time.

    As in Debian's cron, one that the clocks skip is due when they jump, and a repeated one once.
    """
    for time in parse(cron, timezone, after):
        if time.astimezone(UTC) > after:
            return time.astimezone(UTC)
    raise BadInputError(f'"{cron}" is never due. {_EXAMPLE}')


def next_times(cron: str, timezone: str, after: datetime) -> list[datetime]:
    return [after := next_time(cron, timezone, after) for _ in range(TIMES_SHOWN)]
