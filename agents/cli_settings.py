"""Reading the settings that CLIs keep for themselves."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teamrun.agents import programs
from teamrun.agents.provider import LaunchRequest

CLAUDE_MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def read_json(path: Path) -> dict[str, Any]:
    """A settings file's content. Empty where the file is missing or faulty, which the CLI itself reports."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def claude_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or programs.home(env) / ".claude")


def claude_state_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or programs.home(env), ".claude.json")


def claude_managed_files(env: Mapping[str, str]) -> list[Path]:
    """The settings of the user's organisation."""
    files = [claude_folder(env) / "remote-settings.json"]
    for folder in CLAUDE_MANAGED_FOLDERS:
        files += [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]
    return files


def claude_settings(request: LaunchRequest) -> list[dict[str, Any]]:
    """The content of each of Claude Code's settings files. Later ones win."""
    files = [claude_state_file(request.env), claude_folder(request.env) / "settings.json"]
    files += [request.workspace / ".claude/settings.json"]
    files += [folder / ".claude/settings.local.json" for folder in (request.workspace, request.repository)]
    return [read_json(file) for file in (*files, *claude_managed_files(request.env))]


def _variables(settings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    added = (each.get("env") for each in settings)
    return {name: value for each in added if isinstance(each, dict) for name, value in each.items()}


def claude_variables(request: LaunchRequest) -> dict[str, Any]:
    """The variables that Claude Code's settings add to its environment."""
    return _variables(claude_settings(request))


def claude_users_variables(env: Mapping[str, str]) -> dict[str, Any]:
    """Those of them that no repository and no step can have set."""
    return _variables(map(read_json, [claude_folder(env) / "settings.json", *claude_managed_files(env)]))
