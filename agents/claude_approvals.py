"""What an unattended Claude Code may do that by hand it would ask about. What a repository defines gains nothing."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from teamrun.agents import claude_approval_hook, placeholders, sandbox_access, state_reports
from teamrun.agents.cli_settings import claude_folder, claude_settings, read_json
from teamrun.agents.provider import MCP_SERVER, LaunchRequest
from teamrun.host.control import own_module
from teamrun.store.files import write_atomically

_CONFINED_TOOLS = {"Bash", "Read", "Grep", "Glob", "WebSearch", "Agent", "Task", "TodoWrite", "AskUserQuestion"}
"""A skill that allows itself these reaches no further than the sandbox's shell."""
_POLICY_FILE = "claude-approvals.json"


def hooks(request: LaunchRequest) -> dict[str, Any]:
    file = request.scratch / _POLICY_FILE
    write_atomically(file, json.dumps(_policy(request)))
    command = shlex.join([*own_module(claude_approval_hook.__name__), str(file)])
    refusal = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}
    or_refuse = f"{command} || echo {shlex.quote(json.dumps({'hookSpecificOutput': refusal}))}"
    matcher = f"^(WebFetch|Skill|mcp__(?!{MCP_SERVER}__).*)$"
    return {
        "PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}],
        "PermissionRequest": [{"hooks": [{"type": "command", "command": or_refuse}]}],
    }


def withdraw(request: LaunchRequest) -> None:
    """For a launch without the hooks, after an earlier one with them."""
    (request.scratch / _POLICY_FILE).unlink(missing_ok=True)


def answers_prompt(report: Mapping[str, str], scratch: Path) -> bool:
    """Whether a `blocked` report is of a prompt that the hook answers."""
    return state_reports.message(report).startswith("approve ") and (scratch / _POLICY_FILE).exists()


def _asks_about_edits(request: LaunchRequest) -> bool:
    """A prompt does not say whether one of the user's own `ask` rules brought it up."""
    permissions = (each.get("permissions") for each in claude_settings(request))
    rules = (rule for each in permissions if isinstance(each, dict) for rule in each.get("ask") or ())
    return any(str(rule).startswith(claude_approval_hook.EDITING_TOOLS) for rule in rules)


def _policy(request: LaunchRequest) -> claude_approval_hook.Policy:
    users = claude_folder(request.env)
    enabled = read_json(users / "settings.json").get("enabledPlugins")
    edits = not (request.read_only or _asks_about_edits(request))
    folders = [request.workspace, *sandbox_access.user_folders(request)] if edits else []
    return {
        "hosts": [*sandbox_access.PUBLIC_HOSTS, *sandbox_access.user_hosts(request)],
        "folders": [str(folder.resolve()) for folder in folders],
        "guarded_names": sorted({".git", ".claude.json", *(name.partition("/")[0] for name in placeholders.FILES)}),
        "plugins": [name.partition("@")[0] for name, on in enabled.items() if on] if isinstance(enabled, dict) else [],
        "skills": {name: True for name, _ in _skills(users)} | _repositorys_skills(request),
    }


def _repositorys_skills(request: LaunchRequest) -> dict[str, bool]:
    """Whether each may be loaded: not if any of that name brings hooks, or allows itself more than the sandbox."""
    found: dict[str, bool] = {}
    for folder in {request.workspace, request.repository}:
        for name, file in _skills(folder / ".claude"):
            header = _front_matter(file)
            for alias in {name, str((header or {}).get("name", name))}:
                found[alias] = found.get(alias, True) and header is not None and _is_confined(header)
    return found


def _skills(folder: Path) -> Iterator[tuple[str, Path]]:
    yield from ((file.parent.name, file) for file in folder.glob("skills/*/SKILL.md"))
    for file in folder.glob("commands/**/*.md"):
        yield ":".join(file.relative_to(folder / "commands").with_suffix("").parts), file


def _front_matter(file: Path) -> Mapping[str, Any] | None:
    """A skill's header, or None if it cannot be read."""
    try:
        header = re.match(r"\s*---\s*\n(.*?)^---", file.read_text("utf-8-sig"), re.DOTALL | re.MULTILINE)
        return dict(YAML(typ="safe").load(header[1])) if header else None
    except (OSError, ValueError, TypeError, YAMLError):
        return None


def _is_confined(header: Mapping[str, Any]) -> bool:
    tools = re.sub(r"\([^()]*\)", "", str(header.get("allowed-tools") or ""))
    return "hooks" not in header and set(re.findall(r"[^\s,'\[\]]+", tools)) <= _CONFINED_TOOLS
