"""What a user, and a project, may set."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from teamrun.domain.allowances import Allowances
from teamrun.domain.model import Model, matching
from teamrun.domain.team_parts import Check

WATCH_SECONDS = 30


class Permissions(StrEnum):
    WORKSPACE = "workspace"
    ASK = "ask"
    FULL = "full"


Place = Annotated[str, matching(r"~?/[^\x00]*", "must be a folder that begins with / or ~/")]
_InnerFolder = Annotated[str, matching(r"~?/[^\x00]+", "must be a folder within / or ~/, such as ~/.acme")]
_WebAddress = Annotated[str, Field(max_length=2000), matching(r"https?://\S+", "must begin with http:// or https://")]


class Account(Model):
    """A named login of one CLI: the variables that point the CLI at it."""

    provider: str
    env: dict[str, str] = {}


class McpServer(Model):
    """Either a `url` or a `command`."""

    url: str | None = None
    command: str | None = None
    args: list[str] = []

    @property
    def is_teamruns(self) -> bool:
        """Whether it is `teamrun mcp`."""
        return self.args[-1:] == ["mcp"] and "teamrun" in " ".join([self.command or "", *self.args])


class Sandbox(Model):
    """What agents may reach beyond the defaults."""

    enabled: bool = True
    """When off, agents and checks run unconfined."""
    hosts: list[str] = []
    ports: list[Annotated[int, Field(ge=1, le=65535)]] = []
    """Of servers on this machine's loopback."""
    sockets: list[str] = []
    folders: list[str] = []
    variables: list[str] = []
    """Secrets of your shell that commands may have."""
    unconfined_checks: bool = False
    """Checks run outside the sandbox."""
    mcp_servers: dict[str, McpServer] = {}


ToolAccess = Literal["mcp", "command", "reply"]
"""How an agent calls the team tools: over MCP, as `teamrun tool`, or in fenced blocks of its reply."""


class CustomProvider(Model):
    """An agent CLI of the user's own."""

    kind: Literal["acp", "terminal"]
    command: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)
    title: str | None = None
    env: dict[str, str] = {}
    tools: ToolAccess | None = None
    model_args: list[str] = []
    efforts: list[str] = []
    effort_args: list[str] = []
    read_only_args: list[str] = []
    full_args: list[str] = []
    compact: str | None = None
    new_conversation: list[str] = []
    folders: list[_InnerFolder] = []
    """Where it keeps its state. Its sandbox can write them, and no other CLI's can read them."""
    hosts: list[str] = []
    variables: list[str] = []
    """Those of its login."""


def _not_reserved(name: str) -> str:
    if name in {"claude", "codex", "scripted"}:
        raise ValueError("cannot be replaced, so give yours another name")
    return name


ProviderName = Annotated[
    str,
    matching(r"[a-z][a-z0-9-]{0,39}", "must be named with up to 40 small letters, digits and -, a letter first"),
    AfterValidator(_not_reserved),
]


class Clocks(Model):
    """Seconds awake before a console is reported."""

    start: float = Field(default=20, gt=0)
    """The CLI has not become ready."""
    receipt: float = Field(default=15, gt=0)
    """The CLI is idle and has not confirmed a text."""
    silence: float = Field(default=900, gt=0)
    """The agent is in a turn, and has neither used a tool that writes nor called a team tool."""
    overrun: float = Field(default=30, gt=0)
    """The agent completed its step and its turn goes on."""


class Quota(Model):
    """When triggers may not start a run whose first step uses this provider and account."""

    provider: str | None = None
    """Unset: all of them together."""
    account: str | None = None
    """Unset: all of the provider's together."""
    hours: float = Field(default=24, gt=0, le=24 * 366)
    """The period, which always ends now."""
    launches: int | None = Field(default=None, ge=0)
    """Runs that triggers may start in the period."""
    tokens: int | None = Field(default=None, ge=1)
    """Spent in the period, by any run."""
    cost_usd: float | None = Field(default=None, gt=0)
    not_at_limit: bool = False
    """Start nothing while the login is at a usage limit."""

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.launches is None and not (self.tokens or self.cost_usd or self.not_at_limit):
            raise ValueError("must set launches, tokens, costUsd or notAtLimit")
        return self

    def covers(self, provider: str | None, account: str | None) -> bool:
        return self.provider in {None, provider} and self.account in {None, account}


class Offload(Model):
    """Where a project's runs start."""

    machine: str = Field(min_length=1, max_length=300)
    folder: Place
    """The project's checkout there."""


class ProjectSettings(Model):
    """What `.teamrun/settings.toml` may set. A repository never widens what agents may do."""

    provider: str | None = None
    """For steps that name none. Unset: the first CLI found installed."""
    auto_commit: bool = False
    """Finish commits the files that the run changed, and merges its worktree."""
    restore_conversations: bool = True
    """After a reboot, consoles reopen on their conversations."""
    base_branch: str | None = None
    """What a run's worktree is cut from. Unset: HEAD."""
    check: Annotated[str, Field(pattern=r"\S")] | Check | None = None
    """The project's check, such as `pytest -q`. A run has passed only if it passes on the run's final files."""
    setup: str | None = None
    """A command to run in each new worktree."""

    @field_validator("check", mode="before")
    @classmethod
    def _one_complaint(cls, value: object) -> object:
        """The union would complain once for each of its members."""
        if isinstance(value, dict):
            return Check.model_validate(value)
        if value is None or isinstance(value, Check) or (isinstance(value, str) and value.strip()):
            return value
        raise ValueError('must be one shell command in quotes, such as "pytest -q", or be left out')


class Settings(ProjectSettings):
    """The user's settings, with a project's laid over them."""

    permissions: Permissions = Permissions.WORKSPACE
    """workspace: unattended inside the workspace. ask: the CLI's prompts wait for you. full: no prompts, no sandbox."""
    sandbox: Sandbox = Sandbox()
    projects: dict[Place, Allowances] = {}
    """Your answers to what the sandbox refused, by the project's folder."""
    accounts: dict[str, Account] = {}
    providers: dict[ProviderName, CustomProvider] = {}
    worktree_folder: Place | None = None
    """Where new worktrees go, outside every project. Unset: ~/.local/share/teamrun-worktrees."""
    max_agents: int = Field(default=12, ge=1)
    """Agents alive at once on this machine."""
    resume_at_launch: bool = True
    """When off, runs wait for your word after a restart."""
    clocks: Clocks = Clocks()
    notify: list[str] = Field(default=[], max_length=20)
    """Apprise URLs to call when a run needs a person. `${NAME}` is taken from the user's environment."""
    trusted_reviewers: list[Annotated[str, Field(pattern=r"^@?[\w.-]+(\[bot\])?$")]] = Field(default=[], max_length=100)
    """GitHub logins, such as a review bot's, whose remarks go to the team though they may not write there."""
    watch_seconds: float = Field(default=WATCH_SECONDS, ge=0.1, le=3600)
    """The shortest time between two looks at a watched pull request. It grows while nothing happens there."""
    quotas: list[Quota] = Field(default=[], max_length=50)
    offload: dict[Place, Offload] = {}
    """By the project's folder here."""
    machine_name: str | None = Field(default=None, min_length=1, max_length=64)
    """What other machines call this one. Unset: its host name."""
    temporal_binary: str | None = None
    """The program for the embedded Temporal server. Unset: fetched on first use."""
    temporal_ui: _WebAddress | None = None
    """The address of the UI of a Temporal server that the user names, for the page to link runs to."""
    seal_payloads: bool = False
    """Also on a Temporal server that the user names. The embedded one always seals."""
