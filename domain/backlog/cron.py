"""When a cron line is due."""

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
    "@yearly": "0 0 1 1 *",
}
_EXAMPLE = 'Give minute, hour, day, month and weekday, as in "0 3 * * mon-fri".'


def parse(cron: str, timezone: str, after: datetime) -> CronSim:
    try:
        zone = ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        raise BadInputError(f'There is no time zone "{timezone}". Give a name such as Europe/Paris or UTC.') from None
    try:
        return CronSim(_SHORTHANDS.get(cron.strip().lower(), cron), after.astimezone(zone))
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
