"""What the service asks of the host, and what the host reports. Each request has a connection of its own."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, field_serializer

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.model import Model
from teamrun.domain.sandbox import Policy, Refusal
from teamrun.domain.settings import Clocks
from teamrun.domain.team_parts import Check

MAX_MESSAGE_BYTES = 64 * 2**20
HOOKS_VARIABLE = "TEAMRUN_HOOKS"
# The payload is on disk before the hook returns; the line in the FIFO only wakes the host.
HOOK_COMMAND = f'cat > "${HOOKS_VARIABLE}/$$" && echo $$ > "${HOOKS_VARIABLE}/bell"'

Confinement = Annotated[Policy | None, Field(exclude_if=lambda policy: policy is None)]
"""A 0.2 host refuses a request with this field, and so never runs unconfined what is meant to be confined."""


class AgentAddress(Model):
    """Names an agent, whichever launch of it runs."""

    run: str
    agent: str


class LaunchAddress(AgentAddress):
    generation: int
    """Which launch of the agent is meant. A later one replaces an earlier one."""


class OutsideServer(Model):
    """An MCP server of the user's, which a confined console reaches through a socket."""

    socket: str
    argv: list[str]
    cwd: str
    env: dict[str, str]


class Open(LaunchAddress):
    op: Literal["open"] = "open"
    label: str
    """The provider's name, repeated in the console's events."""
    argv: list[str]
    env: dict[str, str]
    secrets: list[str] = []
    """Values that are masked in all that is kept of the console."""
    cwd: str
    clocks: Clocks
    stash_keys: str
    background_hook: str | None
    """A pattern: a hook that matches says that the turn is over, though the CLI will go on reporting work."""
    limit: int
    """How many consoles may be alive on this machine."""
    spare: bool
    """Nothing waits for the console: it opens only into a free slot."""
    sandbox: Confinement = None
    servers: list[OutsideServer] = Field(default=[], exclude_if=lambda servers: not servers)


class Allow(LaunchAddress):
    """Add hosts and ports to a console's policy while it runs."""

    op: Literal["allow"] = "allow"
    hosts: list[str]
    ports: list[int]


class RefreshLayer(AgentAddress):
    """Show a read-only console the real files as they are now."""

    op: Literal["refresh-layer"] = "refresh-layer"
    empty_for: str | None = None
    """Also forget all that it wrote, once for this key."""
    dropped: list[str] = []
    """Also forget what it wrote to these paths."""


class ReadLayer(AgentAddress):
    op: Literal["read-layer"] = "read-layer"


class Changed(Model):
    paths: list[str] = []
    """The real files and folders that a console has changed in its layer."""


class Write(LaunchAddress):
    op: Literal["write"] = "write"
    key: str
    attempt: int
    keys: str
    receipt: str
    """A hook that holds this text confirms the write."""
    starts_turn: bool = True


class Withdraw(AgentAddress):
    op: Literal["withdraw"] = "withdraw"
    key: str


class Interrupt(LaunchAddress):
    op: Literal["interrupt"] = "interrupt"


class Close(LaunchAddress):
    op: Literal["close"] = "close"


class Attach(AgentAddress):
    op: Literal["attach"] = "attach"
    rows: int = Field(ge=1, le=1000)
    columns: int = Field(ge=1, le=1000)


class ViewerInput(Model):
    keys: str = ""
    rows: int | None = Field(default=None, ge=1, le=1000)
    columns: int | None = Field(default=None, ge=1, le=1000)


class Post(AgentAddress):
    """Put an agent's call into the journal, in order with its console's own events."""

    op: Literal["post"] = "post"
    payload: dict[str, Any]


class Execute(Model):
    op: Literal["execute"] = "execute"
    run: str
    key: str
    check: Check
    env: dict[str, str]
    secrets: list[str] = []
    """Values that are masked in the log."""
    cwd: str
    log: str
    output: Annotated[str | None, Field(exclude_if=lambda output: output is None)] = None
    """A file that gets the standard output alone, which then is a pipe. The log has it too."""
    sandbox: Confinement = None

    @field_serializer("check")
    def _what_the_host_uses(self, check: Check) -> dict[str, object]:
        """The host of an earlier release refuses a field that it does not know."""
        return check.model_dump(include={"command", "silence_seconds", "budget_seconds"})


class Release(Model):
    """End a run's processes. It may start none again."""

    op: Literal["release"] = "release"
    run: str


class Abandon(Model):
    """End one check or set-up."""

    op: Literal["abandon"] = "abandon"
    run: str
    key: str


class Follow(Model):
    """Stream every event that has not been acknowledged, then each new one."""

    op: Literal["follow"] = "follow"


class Acknowledge(Model):
    op: Literal["acknowledge"] = "acknowledge"
    run: str
    seq: int


class Supervise(Model):
    """Keep a program running."""

    op: Literal["supervise"] = "supervise"
    name: str
    argv: list[str]


class UsePython(Model):
    """Start the service with this interpreter from now on, and so from its install. A 0.2 host refuses it."""

    op: Literal["use-python"] = "use-python"
    python: str


class Manage(Model):
    """A request about the host or the service, which is answered with a `Status`."""

    op: Literal["status", "serving", "await-serving", "restart", "stop"]


ConsoleCall = Open | Allow | RefreshLayer | ReadLayer | Write | Withdraw | Interrupt | Close | Post
Call = ConsoleCall | Execute | Abandon | Release | Acknowledge | Supervise | UsePython | Manage
"""The requests that get one answer."""
Request = Call | Attach | Follow
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="op")])


class Status(Model):
    url: str
    pids: dict[str, int | None]
    supervised: list[str]
    failures: dict[str, str]
    """Why a supervised program last gave up."""
    runs: list[str]
    """The runs that have a process."""


class Kind(StrEnum):
    STATE = "state"
    HOOK = "hook"
    POSTED = "posted"
    ENDED = "ended"
    NOT_READY = "not-ready"
    UNCONFIRMED = "unconfirmed"
    HELD = "held"
    SILENT = "silent"
    MOVING = "moving"
    OVERRUN = "overrun"
    REFUSED = "refused"


class Event(LaunchAddress):
    seq: int = 0
    label: str = ""
    kind: Kind
    state: ConsoleState | None = None
    report: dict[str, str] = {}
    ready_before: bool = False
    attended: bool = False
    """A person has been typing into the console."""
    payload: dict[str, Any] = {}
    key: str | None = None
    """The write that was confirmed, or was not."""
    ending: Ending | None = None
    exit_code: int | None = None
    output: str = ""
    """The console's last output, where it may explain the event."""
    refusal: Refusal | None = None
