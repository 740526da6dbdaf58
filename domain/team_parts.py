"""What the steps of a team file are made of: limits, texts, checks, budgets, inputs and scripts."""

import re
from enum import StrEnum
from typing import Annotated

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
)
from pydantic_core import PydanticUseDefault

from teamrun.domain.flags import FlagName, Flags, spell
from teamrun.domain.model import Model

DEFAULT_FLAG = "checkPassed"
MAX_STEPS = 250
MAX_CONNECTIONS = 1000
MAX_WAYS_OUT = 30
MAX_TERMS = 20
MAX_INPUTS = 50
MAX_CHECK_SECONDS = 7 * 24 * 3600
MAX_LISTED = 1000
MAX_PARALLEL = 32
MAX_PROSE = 100_000
MAX_ADDRESS = 500


def _as_text(value: object) -> object:
    """People write `id: 1` and `DEBUG: true` without quotes."""
    if isinstance(value, str) and "\0" in value:
        raise ValueError("must not hold a NUL character")
    if isinstance(value, bool):
        return spell(value)
    return str(value) if isinstance(value, int | float) else value


Label = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
Address = Annotated[str, Field(min_length=1, max_length=MAX_ADDRESS), BeforeValidator(_as_text)]
Line = Annotated[str, Field(max_length=10_000), BeforeValidator(_as_text)]
Prose = Annotated[str, Field(max_length=MAX_PROSE), BeforeValidator(_as_text)]


class NodeKind(StrEnum):
    START = "start"
    AGENT = "agent"
    COMMAND = "command"
    WAIT = "wait"
    TEAM = "team"
    JOIN = "join"
    END = "end"


class Mode(StrEnum):
    RELAY = "relay"
    TEAM = "team"


class HandoffMode(StrEnum):
    AUTO = "auto"
    MANUAL = "manual"


class OnFailure(StrEnum):
    STALL = "stall"
    CONTINUE = "continue"
    CANCEL_SIBLINGS = "cancel-siblings"


class Part(Model):
    @field_validator("*", mode="before")
    @classmethod
    def _empty_is_left_out(cls, value: object, info: ValidationInfo) -> object:
        if value is None and info.field_name and not cls.model_fields[info.field_name].is_required():
            raise PydanticUseDefault
        return value


class OnEnd(StrEnum):
    WAIT = "wait"
    PR = "pr"
    WATCH = "watch"


class Budget(Part):
    """The run blocks when it has spent any of these, until a person raises it."""

    tokens: int | None = Field(default=None, ge=1, le=10**15)
    """Input, output and cached tokens together."""
    cost_usd: float | None = Field(default=None, gt=0, le=10**9)
    """Only where every step's CLI reports its cost."""
    time: float | None = Field(default=None, gt=0, le=10**9)
    """Time at work: seconds, or such as `90m` and `1h30m`."""

    @field_validator("time", mode="before", json_schema_input_type=float | str | None)
    @classmethod
    def _with_units(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        text, span = "".join(value.split()), r"(\d{1,9}(?:\.\d+)?)([dhms]|$)"
        if not re.fullmatch(f"(?:{span})+", text):
            raise ValueError("must be seconds, or a time such as 90m or 1h30m")
        seconds = {"d": 86400, "h": 3600, "m": 60}
        return sum(float(count) * seconds.get(unit, 1) for count, unit in re.findall(span, text))


class Fallback(Part):
    """Who plays a step while its own login is at a usage limit."""

    provider: Label
    account: Label | None = None
    model: Label | None = None
    effort: Label | None = None


class Check(Part):
    """A command whose exit status, not the agent's word, sets a flag."""

    command: Line
    """Run by the shell in the step's workspace once the agent has completed."""
    flag: FlagName = DEFAULT_FLAG
    """Set to true on exit 0, else to false."""
    silence_seconds: float = Field(default=120, gt=0, le=MAX_CHECK_SECONDS)
    """The check is cut off after this long without output."""
    budget_seconds: float = Field(default=3600, gt=0, le=MAX_CHECK_SECONDS)
    """The check is cut off after this long in all."""
    advisory: bool = False
    """Its result is recorded and sets the flag, but neither sends the work back nor fails the run."""

    @field_validator("command")
    @classmethod
    def _not_blank(cls, command: str) -> str:
        if not command.strip():
            raise ValueError("is blank, and would always pass")
        return command

    @property
    def argv(self) -> list[str]:
        """A command of several lines stops at the first that fails, or only its last line would count."""
        return ["/bin/sh", "-ec" if "\n" in self.command.strip() else "-c", self.command]


def read_check(value: object) -> object:
    if isinstance(value, bool | int | list) and value is not True:
        raise ValueError("must be one shell command, such as `pytest -q`, true for the project's, or be left out")
    written = {"command": value} if isinstance(value, str) else value
    return Check.model_validate(written) if isinstance(written, dict) else written  # the union would err twice


def _with_empty_variables(value: object) -> object:
    return {k: "" if v is None else v for k, v in value.items()} if isinstance(value, dict) else value


Variables = Annotated[
    dict[Label, Line],
    Field(max_length=100),
    BeforeValidator(_with_empty_variables, json_schema_input_type=dict[str, str | float | bool | None]),
]


class Input(Part):
    """A value that each run is given."""

    description: Line = ""
    """Shown to whoever must give it."""
    default: Line | None = None
    """Left out: a run must be given the input."""


class ToolCall(Part):
    tool: Label
    arguments: dict[str, JsonValue] = {}


class ScriptedOutcome(Part):
    """What the `scripted` provider does in one cycle of a step, in the order of these fields."""

    seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    """How long it pretends to think."""
    run: Line | None = None
    """A shell command to run in the workspace."""
    calls: list[ToolCall] = []
    """Team tools to call. After `team_ask` it waits for the reply."""
    summary: Line | None = None
    """The summary that it hands on."""
    flags: Flags | None = None
    """Left out: the flags of the shortest way to an end."""
    report: dict[str, JsonValue] = {}
    """Further arguments of `team_complete_step`."""
    complete: bool = True
    """False: it ends every turn without completing."""
