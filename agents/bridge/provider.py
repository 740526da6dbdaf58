"""A CLI behind one of teamrun's bridges, as a run sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teamrun.agents import programs, state_reports
from teamrun.agents.bridge.config import COMPACT, COMPACTED, BridgeConfig
from teamrun.agents.footprint import Footprint
from teamrun.agents.paste import as_prompt, paste_and_enter
from teamrun.agents.provider import MCP_URL_VARIABLE, Dialog, ErrorCause, HookFacts, Keystrokes, Launch, LaunchRequest
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import ToolAccess
from teamrun.host.control import own_module
from teamrun.store.files import write_atomically

START_SECONDS = 90
"""A bridge is ready only when its CLI has connected every MCP server and loaded the conversation."""


def long_options(**options: str | None) -> list[str]:
    """The options that have a value, each as one word, so that no value passes for another option."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]


@dataclass(kw_only=True)
class Bridged:
    name: str
    title: str
    command: tuple[str, ...]
    install: str
    tested: str | None = None
    """The version that passes the conformance suite."""
    efforts: tuple[str, ...] = ()
    tools: ToolAccess | None = "mcp"
    """How the CLI calls the team tools. None: by MCP if it takes a server by URL, else in its reply."""
    compaction: str | None = None
    """The prompt that makes the CLI compact."""
    arguments: Callable[[LaunchRequest], list[str]] = lambda _: []
    variables: Callable[[LaunchRequest], Mapping[str, str]] = lambda _: {}
    needs: Footprint = field(default_factory=Footprint)
    stash_keys: str = ""
    background_hook: str | None = None

    @property
    def program(self) -> str:
        return self.command[0]

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        return Capabilities(
            title=self.title,
            efforts=self.efforts,
            compacts=self.compaction is not None,
            takes_mcp=self.tools in {"mcp", None},
            verified=self.tested is not None,
        )

    def installed(self, env: Mapping[str, str]) -> bool:
        return programs.is_on_path(self.program, env)

    def install_hint(self) -> str:
        return self.install

    def why_unusable(self, env: Mapping[str, str]) -> str | None:
        return None

    def footprint(self, env: Mapping[str, str], repository: Path) -> Footprint:
        return self.needs

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        unverified = f"{self.title} is unverified: teamrun has never been tested with it. Watch its first run."
        return [] if self.tested else [unverified]

    def launch(self, request: LaunchRequest) -> Launch:
        """What stands in for a CLI that has left the user's settings."""
        raise BadInputError(f"Your settings no longer have [providers.{self.name}]. Put it back, then resume the run.")

    def _common_config(self, request: LaunchRequest) -> dict[str, Any]:
        shared = {name: getattr(request, name) for name in BridgeConfig.model_fields if hasattr(request, name)}
        return shared | {"title": self.title, "tools": self.tools}

    def _bridge(self, module: str, config: BridgeConfig, request: LaunchRequest) -> Launch:
        file = request.scratch / "bridge.json"
        write_atomically(file, config.model_dump_json())
        env = {**request.env, **self.variables(request), MCP_URL_VARIABLE: request.mcp_url}
        return Launch([*own_module(module), str(file)], env, start_seconds=START_SECONDS)

    def submit(self, text: str) -> str:
        return paste_and_enter(as_prompt(text))

    def compact(self) -> Keystrokes | None:
        return Keystrokes(paste_and_enter(COMPACT), receipt=COMPACTED)

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        return HookFacts(
            conversation=payload.get("conversation"),
            forgot=True,  # these CLIs compact without a word
            may_have_written=bool(payload.get("wrote")),
            denied=payload.get("denied"),
        )

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return state_reports.classify_dialog(report, screen, ready_before=ready_before)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        return state_reports.classify_error(report, "")
