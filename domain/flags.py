"""Flags: the named values that a step reports and that connections test."""

import re
from typing import Annotated

from pydantic import AfterValidator, AllowInfNan, StringConstraints

NEEDS_INPUT = "needsInput"
CHECK_TIMED_OUT = "checkTimedOut"

Scalar = (
    bool | int | Annotated[float, AllowInfNan(allow_inf_nan=False)] | Annotated[str, StringConstraints(max_length=600)]
)


def _read_boolean(value: Scalar) -> Scalar:
    return {"true": True, "false": False}.get(value.strip().lower(), value) if isinstance(value, str) else value


FlagName = Annotated[str, StringConstraints(min_length=1, max_length=100)]
FlagValue = Annotated[Scalar, AfterValidator(_read_boolean)]
Flags = dict[FlagName, FlagValue]


def spell(value: FlagValue) -> str:
    """The value as text. Values that are spelled alike are equal: 2 and "2" are, 1 and true are not."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def describe(flags: Flags) -> str:
    return ", ".join(f"{name}={spell(value)}" for name, value in flags.items())


def without_question(flags: Flags) -> Flags:
    return {name: value for name, value in flags.items() if name != NEEDS_INPUT}


def skeleton(name: str) -> str:
    """What is left of a name without its letter case and separators."""
    return re.sub(r"[\W_]", "", name).casefold()
