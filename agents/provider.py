"""The interface that a run uses for any agent CLI in a terminal."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from teamrun.agents.footprint import Footprint
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import McpServer, Permissions

TOKEN_VARIABLE = "TEAMRUN_AGENT_TOKEN"  # noqa: S105 - the variable's name, not its value
MCP_URL_VARIABLE = "TEAMRUN_MCP_URL"
MCP_SERVER = "team"
TOOLS_LISTED = "tools-listed"
"""A file in an agent's scratch folder, made when its CLI asks for the team tools."""
NO_TOOLS = "The team tools did not connect."
"""What a hook or a bridge shows when it has waited for them in vain."""


@dataclass(frozen=True)
class LaunchRequest:
    workspace: Path
    """The checkout that the agent works in."""
    repository: Path
    """The repository's main checkout."""
    scratch: Path
    """An existing folder of this agent's own, outside every checkout."""
    private: Path
    """teamrun's keys: under `ask`, where there is no sandbox, the CLI is told to keep out."""
    env: Mapping[str, str]
    """The agent's whole environment, with its token under TOKEN_VARIABLE."""
    mcp_url: str
    hook_command: str
    """A shell command that takes a hook's JSON on standard input and prints nothing."""
    permissions: Permissions = Permissions.WORKSPACE
    servers: Mapping[str, McpServer] = field(default_factory=dict)
    """The MCP servers that teamrun adds, besides the team's."""
    confined: bool = False
    """The whole CLI runs in teamrun's sandbox."""
    sandbox_variables: tuple[str, ...] = ()
    """The names of those that lead to its proxy and caches. A CLI must pass them on to its MCP servers."""
    trusted: bool = False
    """A person has answered this CLI's trust dialog in this run, or gave their trust at its start."""
    read_only: bool = False
    model: str | None = None
    effort: str | None = None
    conversation: str | None = None
    """The conversation to resume, as an earlier hook named it."""
    readable: tuple[Path, ...] = ()
    """Folders outside the repository that briefs point to, such as skills and check logs."""

    @property
    def asks(self) -> bool:
        """Whether the CLI's permission prompts wait for a person."""
        return self.permissions is Permissions.ASK and not self.confined


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    start_seconds: float = 0
    """How long the CLI may take to become ready, if the user's setting gives it less."""


@dataclass(frozen=True)
class Keystrokes:
    """What to write to a free console, and the text in a later hook that proves it arrived."""

    keys: str
    receipt: str


ErrorCause = Literal["login", "usage-limit", "api-error", "cli-error"]
Dialog = Literal["login", "trust", "permission-prompt"]


@dataclass(frozen=True)
class HookFacts:
    conversation: str | None = None
    forgot: bool = False
    """The conversation may no longer hold its earlier texts, as after a compaction."""
    may_have_written: bool = False
    """The agent used a tool that can change files."""
    denied: str | None = None
    """One line on what the sandbox or the permissions refused."""


class Provider(Protocol):
    name: str
    stash_keys: str
    """Keys that set a person's half-typed line aside for one prompt. Without any, texts wait for the line."""
    background_hook: str | None
    """A pattern for the hook that ends a turn with subagents or commands still running, if the CLI has one."""

    def capabilities(self, env: Mapping[str, str]) -> Capabilities: ...

    def installed(self, env: Mapping[str, str]) -> bool: ...

    def install_hint(self) -> str: ...

    def why_unusable(self, env: Mapping[str, str]) -> str | None:
        """Why no step could work on the CLI as it is installed, with the fix."""

    def footprint(self, env: Mapping[str, str], repository: Path) -> Footprint: ...

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        """What will probably need a person (a login, an untrusted folder), each with its fix."""

    def launch(self, request: LaunchRequest) -> Launch: ...

    def submit(self, text: str) -> str:
        """The keys that enter this text as one prompt. It starts with fixed words and ends with a full stop."""

    def compact(self) -> Keystrokes | None: ...

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts: ...

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        """Name the dialog behind a `blocked` state report, for the hint that a person reads."""

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        """Name the cause of an `error` state report."""
