"""Claude Code in a terminal."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.agents import reach
from teamrun.agents.paste import as_prompt, paste_and_enter
from teamrun.agents.provider import (
    MCP_SERVER,
    TOKEN_VARIABLE,
    Dialog,
    HookFacts,
    Keystrokes,
    Launch,
    LaunchRequest,
    Trouble,
)
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import Permissions

STASH_DRAFT = "\x13"
EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")


class Claude:
    name = "claude"
    stashes_drafts = True

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        efforts = ("low", "medium", "high", "xhigh", "max")
        return Capabilities(title="Claude Code", efforts=efforts, enforces_read_only=True, compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return shutil.which("claude", path=env.get("PATH")) is not None

    def install_hint(self) -> str:
        return "npm install -g @anthropic-ai/claude-code"

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        return []

    def launch(self, request: LaunchRequest) -> Launch:
        hook = [{"hooks": [{"type": "command", "command": request.hook_command}]}]
        events = (
            "UserPromptSubmit",
            "Stop",
            "StopFailure",
            "PostCompact",
            "PostToolUse",
            "PostToolUseFailure",
            "PermissionDenied",
        )
        writable = [str(p) for p in reach.writable_folders(request)]
        settings: dict[str, Any] = {
            "hooks": dict.fromkeys(events, hook),
            "permissions": {
                "allow": [f"mcp__{MCP_SERVER}", "Bash", "Edit(./**)"],
                "deny": list(EDITING_TOOLS) if request.read_only else [],
            },
            "sandbox": {
                "enabled": True,
                "failIfUnavailable": True,
                "allowUnsandboxedCommands": False,
                "autoAllowBashIfSandboxed": True,
                "filesystem": {
                    "allowWrite": writable,
                    "denyRead": [str(request.private)],
                    "denyWrite": [str(p) for p in reach.repository_folders(request)] if request.read_only else [],
                },
                "network": {
                    "allowLocalBinding": True,
                    "allowedDomains": [
                        *reach.PACKAGE_HOSTS,
                        *(u.netloc for u in reach.configured_indexes(request.env)),
                    ],
                },
            },
        }
        team = {
            "type": "http",
            "url": request.mcp_url,
            "alwaysLoad": True,
            "timeout": 110_000,
            "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
        }
        argv = [
            "claude",
            "--permission-mode",
            "dontAsk",
            "--settings",
            json.dumps(settings),
            "--mcp-config",
            json.dumps({"mcpServers": {MCP_SERVER: team}}),
        ]
        for flag, value in (
            ("--model", request.model),
            ("--effort", request.effort),
            ("--resume", request.conversation),
        ):
            if value:
                argv.append(f"{flag}={value}")
        return Launch(argv, dict(request.env))

    def submit(self, text: str) -> str:
        return STASH_DRAFT + paste_and_enter(as_prompt(text))

    def compact(self) -> Keystrokes | None:
        return Keystrokes(STASH_DRAFT + paste_and_enter("/compact"), receipt="PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        return HookFacts(conversation=payload.get("session_id"))

    def name_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return "permission-prompt" if ready_before else "trust"

    def name_trouble(self, report: Mapping[str, str], screen: str) -> Trouble:
        return "api-error"
