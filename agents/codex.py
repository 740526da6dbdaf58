"""Codex in a terminal."""

import hashlib
import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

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


class Codex:
    name = "codex"
    stashes_drafts = False

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        return Capabilities(
            title="Codex", efforts=("low", "medium", "high", "xhigh"), enforces_read_only=True, compacts=True
        )

    def installed(self, env: Mapping[str, str]) -> bool:
        return shutil.which("codex", path=env.get("PATH")) is not None

    def install_hint(self) -> str:
        return "npm install -g @openai/codex"

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        return []

    def launch(self, request: LaunchRequest) -> Launch:
        access = "read" if request.read_only else "write"
        files = {":root": "read", ":tmpdir": "write", ":slash_tmp": "write"}
        files |= {str(p): "write" for p in reach.writable_folders(request)}
        files |= {str(p): access for p in (request.workspace, *request.git_folders)}
        files[str(request.private)] = "deny"
        config: dict[str, Any] = {
            f"mcp_servers.{MCP_SERVER}": {
                "url": request.mcp_url,
                "bearer_token_env_var": TOKEN_VARIABLE,
                "default_tools_approval_mode": "approve",
                "required": True,
                "omit_tools_from": ["deferred", "code_mode"],
            },
            "check_for_update_on_startup": False,
            "default_permissions": "teamrun",
            "permissions.teamrun": {"filesystem": files, "network": {"enabled": True}},
        }
        state = {}
        for event in ("UserPromptSubmit", "Stop", "PostCompact", "PostToolUse"):
            group = {"hooks": [{"type": "command", "command": request.hook_command, "timeout": 600, "async": False}]}
            snake = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
            text = json.dumps(group | {"event_name": snake}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            config[f"hooks.{event}"] = [group]
            state[f"/<session-flags>/config.toml:{snake}:0:0"] = {
                "trusted_hash": "sha256:" + hashlib.sha256(text.encode()).hexdigest()
            }
        config["hooks.state"] = state
        if request.effort:
            config["model_reasoning_effort"] = request.effort
        argv = [
            "codex",
            *(["resume"] if request.conversation else []),
            "--no-daemon",
            "-a",
            "never",
            "-C",
            str(request.workspace),
        ]
        for key, value in config.items():
            argv += ["-c", f"{key}={_toml(value)}"]
        if request.model:
            argv.append(f"--model={request.model}")
        if request.conversation:
            argv += ["--", request.conversation]
        return Launch(argv, dict(request.env))

    def submit(self, text: str) -> str:
        return paste_and_enter(as_prompt(text))

    def compact(self) -> Keystrokes | None:
        return Keystrokes(paste_and_enter("/compact"), receipt="PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        return HookFacts(conversation=payload.get("session_id"))

    def name_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return "permission-prompt" if ready_before else "trust"

    def name_trouble(self, report: Mapping[str, str], screen: str) -> Trouble:
        return "api-error"


def _toml(value: object) -> str:
    """One value on one line, as `-c` takes it."""
    array = tomlkit.array()
    array.append(value)
    return array.as_string()[1:-1]
