"""When a usage limit ends, from a CLI's own words."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

JUST_PAST = timedelta(minutes=10)
"""A time of day that is no further past than this means today, not tomorrow."""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNITS = {
    r"d(?:ays?)?": 86400,
    r"h(?:ours?|rs?)?": 3600,
    r"m(?:in(?:ute)?s?|(?!s|illi|onth))": 60,
    r"s(?:ec(?:ond)?s?)?": 1,
    r"ms(?![a-z])|milliseconds?": 0.001,
}

# These match text without white space, as a terminal may break a line anywhere.
_AT = re.compile(
    rf"(?:resets?(?:at)?|againat)(?:(?P<month>{'|'.join(_MONTHS)})(?P<day>\d\d?)(?:st|nd|rd|th)?(?:,|at)"
    r"(?:(?P<year>20\d\d),?(?:at)?)?)?"
    r"(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))?(?P<half>[ap])m(?:\((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE | re.ASCII,
)
_SPAN = rf"(\d{{1,4}}(?:\.\d+)?)({'|'.join(_UNITS)})"
_IN = re.compile(rf"(?:resets?|again|retry)(?:in|after)((?:{_SPAN},?(?:and)?){{1,5}})", re.IGNORECASE | re.ASCII)


def _zone(name: str | None) -> tzinfo | None:
    """The named time zone, or None for this machine's, which a CLI means when it names none."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name) if name else None
    return None


def _moment(found: re.Match[str], now: datetime) -> datetime | None:
    zone = _zone(found["zone"])
    today = now.astimezone(zone).date()
    if found["month"]:
        month, day = _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
        years = [int(found["year"])] if found["year"] else [today.year, today.year + 1]
        days = [today.replace(y, month, day) for y in years if 0 < day <= calendar.monthrange(y, month)[1]]
    else:
        days = [today + timedelta(days=ahead) for ahead in (-1, 0, 1)]
    hour = int(found["hour"]) % 12 + (12 if found["half"].lower() == "p" else 0)
    minute = int(found["minute"] or 0)
    moments = (datetime(day.year, day.month, day.day, hour, minute, tzinfo=zone).astimezone(UTC) for day in days)
    return next((moment for moment in moments if moment > now - JUST_PAST), None)


def _seconds(unit: str) -> float:
    return next(seconds for spelling, seconds in _UNITS.items() if re.fullmatch(spelling, unit))


def reset_time(words: str, now: datetime) -> datetime | None:
    """The last reset that the words name, if any."""
    text = "".join(words.split())
    found = max((*_AT.finditer(text), *_IN.finditer(text)), key=re.Match.start, default=None)
    if found and found.re is _IN:
        spans = re.findall(_SPAN, found[1].lower())
        return now + timedelta(seconds=sum(float(count) * _seconds(unit) for count, unit in spans))
    return _moment(found, now) if found else None
