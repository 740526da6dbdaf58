"""A team: the graph that a user draws, as it stands in a team file."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    JsonValue,
    Tag,
    TypeAdapter,
    field_validator,
    model_validator,
)

from teamrun.domain.flags import FlagName, Flags, FlagValue, spell
from teamrun.domain.team_parts import (
    MAX_INPUTS,
    MAX_LISTED,
    MAX_PARALLEL,
    MAX_TERMS,
    Address,
    Budget,
    Check,
    Fallback,
    HandoffMode,
    Input,
    Label,
    Line,
    Mode,
    NodeKind,
    OnEnd,
    OnFailure,
    Part,
    Prose,
    ScriptedOutcome,
    Variables,
    read_check,
)


class BaseNode(Part):
    id: Address
    """Up to 64 letters, digits, `-` and `_`. Connections, commands, folders and git refs name the step by it."""
    kind: NodeKind
    role: Label | None = None
    """What people and teammates call the step. Left out: its id."""
    phase: Label | None = None
    """Steps of one phase have their results gathered together for `{{context}}`. Left out: its id."""

    @model_validator(mode="before")
    @classmethod
    def _without_unset_keys(cls, data: object) -> object:
        """A key of another kind of step says nothing while it has its default. Stored teams have them all."""
        if not isinstance(data, dict):
            return data
        foreign = _foreign_keys(cls)
        return {key: value for key, value in data.items() if key not in foreign or value not in (None, foreign[key])}

    @property
    def name(self) -> str:
        """Its id in its team's file. In a run, the id of a called team's step is an address: `build/ITEM/dev`."""
        return self.id.rpartition("/")[2]

    @property
    def title(self) -> str:
        return self.role or self.name

    @property
    def phase_name(self) -> str:
        return self.phase or self.name

    @property
    def works_apart(self) -> bool:
        """Whether it has a checkout of its own."""
        return False

    @property
    def passes_flags(self) -> bool:
        """Whether the flags that it is handed go on to route its connections."""
        return self.kind in {NodeKind.JOIN, NodeKind.WAIT}


class StartNode(BaseNode):
    """Where a run begins."""

    kind: Literal[NodeKind.START]


class JoinNode(BaseNode):
    """Where parallel steps meet, with no agent."""

    kind: Literal[NodeKind.JOIN]


class EndNode(BaseNode):
    """Where a run awaits Finish."""

    kind: Literal[NodeKind.END]
    failed: bool = False
    """A run that ends here has failed."""


class WaitStep(BaseNode):
    """A question for a person."""

    kind: Literal[NodeKind.WAIT]
    question: Line | None = None
    """What it asks."""
    approval: bool = False
    """The answer must be yes or no, and no takes the run to its end."""


class AgentStep(BaseNode):
    """A step that an agent plays."""

    kind: Literal[NodeKind.AGENT] = NodeKind.AGENT
    provider: Label | None = None
    """The agent CLI. Left out: the user's default."""
    account: Label | None = None
    """A named login of that CLI, from the user's settings."""
    model: Label | None = None
    """Passed to the CLI as written."""
    effort: Label | None = None
    """Reasoning effort, where the CLI has one."""
    fallback: Fallback | None = None
    """A provider, or one with its account, model and effort, that takes the step over at a usage limit."""
    instructions: Prose = ""
    """Given on every cycle. They outrank the habits of the role."""
    skills: list[Label] = Field(default=[], max_length=50)
    """Names of skill folders that the agent loads first."""
    env: Variables = {}
    """Variables for the agent and its check. `${NAME}` is taken from the user's environment."""
    handoff: HandoffMode = HandoffMode.AUTO
    """With `manual`, a completion waits for a person."""
    read_only: bool = False
    """The agent may read and run tests, but not edit or commit."""
    own_worktree: bool = False
    """The agent works in a throwaway copy. Nothing written there reaches the run's branch."""
    worktree: Label | None = None
    """`auto` or a branch name: the agent works on that branch, in a worktree that is kept for review."""
    own_agent: bool = False
    """The step has a conversation that no other step shares, whatever the mode."""
    on_failure: OnFailure = OnFailure.STALL
    """When the agent fails: `stall` for a person, `continue` without it, or also `cancel-siblings` in a fan-out."""
    verify_in_browser: bool = False
    """The agent gets browser tools."""
    restore_conversation: bool | None = None
    """Whether its console reopens on its conversation after a reboot. Left out: as the settings say."""
    check: Check | Literal[True] | None = None
    """A command, a command with its flag and time limits, or true for the project's check."""
    script: list[ScriptedOutcome] = Field(default=[], max_length=100)
    """For the `scripted` provider: one outcome per cycle; the last one repeats."""

    @field_validator("check", mode="before", json_schema_input_type=Check | str | Literal[True] | None)
    @classmethod
    def _bare_command(cls, value: object) -> object:
        return read_check(value)

    @field_validator("fallback", mode="before", json_schema_input_type=Fallback | str | None)
    @classmethod
    def _bare_provider(cls, value: object) -> object:
        return {"provider": value} if isinstance(value, str) else value

    @property
    def own_check(self) -> Check | None:
        """In a run, that is also the project's check where the step asks for it: see `Team.with_project_check`."""
        return self.check if isinstance(self.check, Check) else None

    def played_by(self, provider: str | None, model: str | None) -> "AgentStep":
        """As an item asks for it. A model, an effort or a login means nothing to another CLI."""
        changes: dict[str, str | None] = {}
        if provider and provider != self.provider:
            changes = {"provider": provider, **dict.fromkeys(("account", "model", "effort"))}
        return self.model_copy(update=changes | ({"model": model} if model else {}))

    def on_fallback(self) -> "AgentStep | None":
        """The step as its fallback plays it, which falls back on the step's own login in turn."""
        if not self.fallback:
            return None
        own = self.provider and Fallback(
            provider=self.provider, account=self.account, model=self.model, effort=self.effort
        )
        return self.model_copy(update={**dict(self.fallback), "fallback": own})

    @property
    def works_apart(self) -> bool:
        return self.own_worktree or self.worktree is not None


class CommandStep(BaseNode):
    """A command that runs with no agent, under the rules of a check."""

    kind: Literal[NodeKind.COMMAND]
    run: Check | Literal[True]
    """A command, a command with its flag and time limits, or true for the project's check."""
    env: Variables = {}
    """Variables for the command. `${NAME}` is taken from the user's environment."""

    provider: ClassVar[None] = None
    account: ClassVar[None] = None
    read_only: ClassVar[bool] = False
    own_worktree: ClassVar[bool] = False

    @field_validator("run", mode="before", json_schema_input_type=Check | str | Literal[True])
    @classmethod
    def _bare_command(cls, value: object) -> object:
        if not isinstance(value, str | dict | Check) and value is not True:
            raise ValueError("must be one shell command, such as `make docs`, or true for the project's check")
        return read_check(value)

    @property
    def check(self) -> Check | Literal[True]:
        return self.run

    @property
    def own_check(self) -> Check | None:
        """None where it asks for the project's check, until a run has put that in its place."""
        return self.run if isinstance(self.run, Check) else None


WorkStep = AgentStep | CommandStep
"""A step that works on files, and may have a check."""


def check_key(step: WorkStep) -> str:
    """The key that holds its check in a file."""
    return "run" if isinstance(step, CommandStep) else "check"


class Judge(AgentStep):
    """The read-only step that picks the best of the items that passed."""

    id: Label = "judge"
    role: Label | None = "Judge"
    read_only: Literal[True] = True


class Item(Part):
    """A piece of work for one copy of a team."""

    id: Label | None = None
    """Up to 40 letters, digits, `-` and `_`. Left out: made from its task."""
    task: Prose = ""
    """All that its agents must know. They see the whole task too, but not the other items."""
    after: list[Label] = Field(default=[], max_length=MAX_LISTED)
    """The ids of items that must be merged before it starts."""
    inputs: dict[Label, Line] = Field(default={}, max_length=100)
    provider: Label | None = None
    model: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_task(cls, value: object) -> object:
        return {"task": value} if isinstance(value, str | int | float) else value


class Keep(StrEnum):
    ALL = "all"
    BEST = "best"
    FIRST = "first"
    NONE = "none"


class TeamStep(BaseNode):
    """A step that another team plays: once, or once for each item."""

    kind: Literal[NodeKind.TEAM]
    team: "Label | CalledTeam"
    """A team's name, or a team written in place."""
    inputs: dict[Label, Line] = Field(default={}, max_length=100)
    """Values for that team's inputs."""
    each: Label | list[Item] | None = None
    """The step that reports the items, or a list of them. Left out: one copy, in the run's own workspace."""
    parallel: int = Field(default=4, ge=1, le=MAX_PARALLEL)
    """How many items work at a time."""
    keep: Keep = Keep.ALL
    """Whose work is merged: `all`, the `best` by a judge's choice, the `first` to pass, or `none`."""
    judge: Judge | None = None
    """For `keep: best`: the keys of an agent step."""
    check: Check | Literal[True] | None = True
    """What each merged result must pass. Left out, or true: the project's check."""
    review: bool = False
    """A person sees the list, and may edit it, before any item starts."""
    on_failure: Literal[OnFailure.STALL, OnFailure.CONTINUE] = OnFailure.STALL
    """When an item fails: `stall` it for a person, or `continue` without it, to a failed outcome."""

    @field_validator("team", mode="before")
    @classmethod
    def _team_in_place(cls, value: object) -> object:
        return CalledTeam.model_validate(value) if isinstance(value, dict) else value  # the union would err twice

    @field_validator("each", mode="before", json_schema_input_type=str | list[Item | str] | None)
    @classmethod
    def _written_items(cls, value: object) -> object:
        return _ITEMS.validate_python(value) if isinstance(value, list) else value

    @field_validator("check", mode="before", json_schema_input_type=Check | str | Literal[True] | None)
    @classmethod
    def _bare_command(cls, value: object) -> object:
        return read_check(value)

    @property
    def called(self) -> "Team":
        """In a run, a named team has been put in its place."""
        if isinstance(self.team, str):
            raise TypeError(f"The team {self.team} of step {self.id} has not been looked up.")
        return self.team

    @property
    def splits(self) -> bool:
        return self.each is not None

    @property
    def is_race(self) -> bool:
        return self.keep in {Keep.BEST, Keep.FIRST}

    @property
    def merge_check(self) -> Check | None:
        merges = self.splits and self.keep is not Keep.NONE
        return self.check if merges and isinstance(self.check, Check) else None


_ITEMS = TypeAdapter(list[Item])
NODE_TYPES: dict[NodeKind, type[BaseNode]] = {
    NodeKind.START: StartNode,
    NodeKind.AGENT: AgentStep,
    NodeKind.COMMAND: CommandStep,
    NodeKind.WAIT: WaitStep,
    NodeKind.TEAM: TeamStep,
    NodeKind.JOIN: JoinNode,
    NodeKind.END: EndNode,
}


def keys_of(node: type[BaseNode]) -> dict[str, object]:
    """The keys that it takes in a file, with their defaults."""
    return {field.alias or name: field.default for name, field in node.model_fields.items()}


@cache
def _foreign_keys(node: type[BaseNode]) -> dict[str, object]:
    every = (pair for other in reversed(NODE_TYPES.values()) for pair in keys_of(other).items())
    return {key: default for key, default in every if key not in keys_of(node)}


def kind_with_key(key: str) -> NodeKind | None:
    return next((kind for kind, node in NODE_TYPES.items() if key in keys_of(node)), None)


def _kind_of(node: object) -> object:
    kind = node.get("kind") if isinstance(node, dict) else getattr(node, "kind", None)
    return NodeKind.AGENT if kind is None else str(kind)


Node = Annotated[
    Annotated[StartNode, Tag(NodeKind.START)]
    | Annotated[AgentStep, Tag(NodeKind.AGENT)]
    | Annotated[CommandStep, Tag(NodeKind.COMMAND)]
    | Annotated[WaitStep, Tag(NodeKind.WAIT)]
    | Annotated[TeamStep, Tag(NodeKind.TEAM)]
    | Annotated[JoinNode, Tag(NodeKind.JOIN)]
    | Annotated[EndNode, Tag(NodeKind.END)],
    Discriminator(_kind_of),
]


class Term(Part):
    flag: FlagName
    equals: FlagValue


class Edge(Part):
    """A connection."""

    id: Label | None = None
    source: Annotated[Label, Field(alias="from")]
    target: Annotated[Label, Field(alias="to")]
    when: list[Term] = Field(default=[], max_length=MAX_TERMS)
    """Flags and the values that they must have. Left out: the fallback."""
    match: Literal["all", "any"] = "all"
    """Whether all of the terms must hold, or any one."""

    @field_validator("when", mode="before", json_schema_input_type=list[Term] | Flags)
    @classmethod
    def _short_form(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError("must give flags and their values, as in {qaPassed: true}")  # noqa: TRY004 - pydantic
        return [{"flag": k, "equals": v} for k, v in value.items()] if isinstance(value, dict) else value

    @property
    def condition(self) -> str:
        return (" and " if self.match == "all" else " or ").join(f"{t.flag}={spell(t.equals)}" for t in self.when)


class Team(Part):
    """Steps, and the connections along which a run moves between them."""

    name: Label
    description: Line = ""
    mode: Mode = Mode.RELAY
    """`relay`: one conversation plays the roles in turn. `team`: one agent per role."""
    free_form: bool = False
    """In team mode, anyone may write to anyone."""
    max_cycles: int = Field(default=3, ge=1, le=1000)
    """How often a run may enter one agent or command step before it blocks."""
    block_unchanged_loops: bool = True
    """Block a loop that returns with the same files and flags as last time. Turn it off for one that polls."""
    needs_task: bool = False
    """A run without a task is refused."""
    inputs: dict[Label, Input] = Field(default={}, max_length=MAX_INPUTS)
    """Values that each run is given. They fill `{{inputs.NAME}}` in text, and commands get TEAMRUN_INPUT_NAME."""
    budget: Budget | None = None
    on_end: OnEnd = OnEnd.WAIT
    """With `pr`, a run that reaches an end pushes its work to a branch of its own and opens a draft pull request.
    With `watch`, it then sees to red jobs, reviews and conflicts until that is merged or closed."""
    compact_between_steps: bool = False
    """In relay mode, compact the conversation before each brief."""
    conventions: Label | None = None
    """A file, relative to the project, that every agent is given."""
    nodes: list[Node]
    edges: list[Edge]
    layout: dict[str, JsonValue] = {}
    """Positions on the canvas, as `{x, y}` by a step's id or by `FROM to TO`. They never affect routing."""

    @field_validator("inputs", mode="before", json_schema_input_type=dict[str, Input | None])
    @classmethod
    def _bare_names(cls, value: object) -> object:
        return {k: {} if v is None else v for k, v in value.items()} if isinstance(value, dict) else value

    @property
    def work_steps(self) -> list[WorkStep]:
        return [node for node in self.nodes if isinstance(node, WorkStep)]

    @property
    def agent_steps(self) -> list[AgentStep]:
        return [node for node in self.nodes if isinstance(node, AgentStep)]

    def with_project_check(self, check: Check | None) -> "Team":
        """The team with that check, or with none, on each step that says `check: true` or `run: true`."""

        def checked(node: Node) -> Node:
            if isinstance(node, CommandStep) and node.run is True:
                return node.model_copy(update={"run": check or True})
            asks = isinstance(node, AgentStep | TeamStep) and node.check is True
            return node.model_copy(update={"check": check}) if asks else node

        return self.mapped(checked)

    def every_node(self) -> Iterator[Node]:
        """Also the judges, and the nodes of the teams that are written in its steps."""
        for node in self.nodes:
            yield node
            if isinstance(node, TeamStep):
                yield from [node.judge] if node.judge else []
                yield from node.team.every_node() if isinstance(node.team, Team) else []

    def mapped(self, change: Callable[[Node], Node]) -> Self:
        """The team with a change made to each of `every_node`."""

        def within(node: Node) -> Node:
            if not isinstance(node, TeamStep):
                return node
            team = node.team.mapped(change) if isinstance(node.team, Team) else node.team
            return node.model_copy(update={"team": team, "judge": node.judge and change(node.judge)})

        return self.model_copy(update={"nodes": [change(within(node)) for node in self.nodes]})

    def players(self) -> list[AgentStep]:
        """Each step that names a provider, and again as a written item or its fallback would have it played."""
        steps = [node for node in self.every_node() if isinstance(node, AgentStep)]
        for call in self.every_node():
            if isinstance(call, TeamStep) and isinstance(call.each, list) and isinstance(call.team, Team):
                casts = dict.fromkeys((item.provider, item.model) for item in call.each if item.provider or item.model)
                steps += [step.played_by(*cast) for cast in casts for step in call.team.players()]
        return [each for step in steps for each in (step, step.on_fallback()) if each and each.provider]


class CalledTeam(Team):
    """A team within a step of another. The run's budget and `onEnd` hold in place of its own."""

    name: Label = "Team"


def teams_within(team: Team, place: str = "") -> Iterator[tuple[str, Team]]:
    """The team and those that are written in its steps, each with a prefix for its steps' ids, such as `build/`."""
    yield place, team
    for step in team.nodes:
        if isinstance(step, TeamStep) and isinstance(step.team, Team):
            yield from teams_within(step.team, f"{place}{step.id}/")


TeamStep.model_rebuild()
Team.model_rebuild()
CalledTeam.model_rebuild()
NODE: TypeAdapter[Node] = TypeAdapter(Node)
