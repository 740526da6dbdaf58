"""A team: the graph that a user draws, as it stands in a team file."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, field_validator

from teamrun.domain.flags import FlagName, Flags, FlagValue, spell
from teamrun.domain.model import Model


class NodeKind(StrEnum):
    START = "start"
    AGENT = "agent"
    WAIT = "wait"
    JOIN = "join"
    END = "end"


class Mode(StrEnum):
    RELAY = "relay"
    TEAM = "team"


class HandoffMode(StrEnum):
    AUTO = "auto"
    MANUAL = "manual"


class Check(Model):
    command: str = Field(min_length=1)
    flag: FlagName = "checkPassed"
    silence_seconds: float = Field(default=120, gt=0)
    budget_seconds: float = Field(default=3600, gt=0)


class ToolCall(Model):
    tool: str
    arguments: dict[str, JsonValue] = {}


class Outcome(Model):
    """What the `scripted` provider does in one cycle of a step, in the order of these fields."""

    seconds: float = Field(default=0, ge=0)
    """How long it pretends to think."""
    run: str | None = None
    """A shell command to run in the workspace."""
    calls: list[ToolCall] = []
    """Team tools to call. After `team_ask` it waits for the reply."""
    summary: str | None = None
    flags: Flags | None = None
    """Left out: the flags of the shortest way to an end."""
    report: dict[str, JsonValue] = {}
    """Further arguments of `team_complete_step`."""
    complete: bool = True
    """False: it ends every turn without completing."""


class Node(Model):
    id: str
    kind: NodeKind = NodeKind.AGENT
    role: str | None = None
    provider: str | None = None
    account: str | None = None
    model: str | None = None
    effort: str | None = None
    instructions: str = ""
    skills: list[str] = []
    env: dict[str, str] = {}
    handoff: HandoffMode = HandoffMode.AUTO
    read_only: bool = False
    own_worktree: bool = False
    verify_in_browser: bool = False
    restore_conversation: bool | None = None
    check: Check | None = None
    script: list[Outcome] = []
    """For the `scripted` provider: one outcome per cycle; the last one repeats."""
    question: str | None = None

    @field_validator("check", mode="before", json_schema_input_type=Check | str | None)
    @classmethod
    def _bare_command(cls, value: object) -> object:
        return {"command": value} if isinstance(value, str) else value

    @property
    def title(self) -> str:
        return self.role or self.id


class Term(Model):
    flag: FlagName
    equals: FlagValue


class Edge(Model):
    id: str | None = None
    source: Annotated[str, Field(alias="from")]
    target: Annotated[str, Field(alias="to")]
    when: list[Term] = []
    match: Literal["all", "any"] = "all"

    @field_validator("when", mode="before", json_schema_input_type=list[Term] | Flags)
    @classmethod
    def _short_form(cls, value: object) -> object:
        return [{"flag": k, "equals": v} for k, v in value.items()] if isinstance(value, dict) else value

    @property
    def condition(self) -> str:
        return (" and " if self.match == "all" else " or ").join(f"{t.flag}={spell(t.equals)}" for t in self.when)


class Team(Model):
    name: str
    description: str = ""
    mode: Mode = Mode.RELAY
    free_form: bool = False
    max_cycles: int = Field(default=3, ge=1)
    compact_between_steps: bool = False
    conventions: str | None = None
    """A file, relative to the project, that every agent is given."""
    nodes: list[Node]
    edges: list[Edge]
    layout: dict[str, Any] = {}
