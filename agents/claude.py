"""Claude Code in a terminal."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.agents import (
    claude_approvals,
    claude_first_prompt,
    claude_sandbox,
    claude_turn_end,
    cli_settings,
    metering,
    programs,
    proxies,
    refusals,
    sandbox_access,
    state_reports,
)
from teamrun.agents.claude_approval_hook import EDITING_TOOLS
from teamrun.agents.cli_settings import claude_folder, read_json
from teamrun.agents.paste import as_prompt, paste_and_enter
from teamrun.agents.provider import (
    MCP_SERVER,
    TOKEN_VARIABLE,
    Dialog,
    ErrorCause,
    HookFacts,
    Keystrokes,
    Launch,
    LaunchRequest,
)
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import Permissions

# Ctrl+S stashes a draft. On an empty box it brings an earlier stash back instead, and leaves a lone ! in shell mode.
# Ctrl+K and Ctrl+U clear both, half a line at a time. Ctrl+Y undoes that.
# They are spelt as escape sequences, because a long run of plain control characters is taken for a paste.
STASH_DRAFT = "\x1b[115;5u" + "\x1b[107;5u\x1b[117;5u" * 16
OLDEST_VERSION = "2.1.295"
"""The first that sends state reports."""
TOOL_TIMEOUT_MS = 110_000
EFFORTS = ("low", "medium", "high", "xhigh", "max")
WRITING_TOOLS = ("Bash", *EDITING_TOOLS)
TOOLS_THAT_WAIT_FOR_A_PERSON = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
WRITING_GIT_COMMANDS = (
    *("add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "pull", "push", "rebase"),
    *("reset", "restore", "revert", "rm", "stash", "switch"),
)
LOGIN_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_")
MENTIONS_ESCAPED = "(Where a word above begins with \\@, the backslash was added on the way. The original has none.)"
"""Or a reviewer takes a decorator in the diff for a syntax error."""

_REFUSED = re.compile(
    r"Permission to use .*has been denied|(?:<tool_use_error>).*(?:is disabled|denied by your)", re.DOTALL
)
_REFUSED_IN_SHELL = "*denied*|*disabled*"
_FILE_MENTION = re.compile(r"(?<![^\s\u3001\u3002\uff01\uff1f])@(?=[^\s@])")
_IMAGE_PATH = re.compile(r"\.(?:png|jpe?g|gif|webp)[\"']?(?=[^\S\n]*$|\s+/|\s+[A-Z]:\\)", re.IGNORECASE | re.MULTILINE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_VARIATION_SELECTORS = re.compile(r"[\ufe00-\ufe0f]")
_BLANK_LETTERS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\U00016fe4\U000e0100-\U000e01ef]"
)


class Claude:
    name = "claude"
    stash_keys = STASH_DRAFT
    background_hook: str | None = r'"hook_event_name": ?"Stop".*"background_tasks": ?\[\s*\{'

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        sandboxed = claude_sandbox.why_unavailable(env) is None
        return Capabilities(title="Claude Code", efforts=EFFORTS, enforces_read_only=sandboxed, compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return programs.is_on_path("claude", env)

    def install_hint(self) -> str:
        return "npm install -g @anthropic-ai/claude-code"

    def why_unusable(self, env: Mapping[str, str], *, sandboxed: bool) -> str | None:
        return state_reports.why_unreported("claude", "Claude Code", OLDEST_VERSION, "claude update", env)

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        state = read_json(cli_settings.claude_state_file(env))
        found = []
        if not state.get("hasCompletedOnboarding"):
            found.append("Claude Code has not been set up. Run `claude` once and sign in.")
        elif not _may_be_logged_in(env, state):
            found.append("Claude Code seems to be logged out. Run `claude auth login`.")
        if not state.get("projects", {}).get(str(repository.resolve()), {}).get("hasTrustDialogAccepted"):
            found.append(f"Claude Code will ask whether you trust {repository}. Run `claude` there once to answer.")
        if problem := claude_sandbox.why_unavailable(env):
            found.append(
                "Claude Code has no sandbox here, so it asks before commands (unless permissions are `full`) "
                f"and read-only steps are only partly enforced: {problem}."
            )
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        wants_sandbox = request.read_only or request.permissions is Permissions.WORKSPACE
        sandboxed = wants_sandbox and claude_sandbox.why_unavailable(request.env) is None
        mode = _mode(request, sandboxed=sandboxed)
        claude_turn_end.decide_at_launch(request)
        env = {**request.env, **metering.claude_variables(request)}
        env.pop("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", None)  # it would also turn off the state reports
        settings: dict[str, Any] = {
            "hooks": _hooks(request),
            "env": proxies.loopback_exemption(env | cli_settings.claude_variables(request)),
            "disableAllHooks": False,
            "disableAgentView": True,  # there, one arrow key away, a brief would start a blank conversation
            "permissions": {
                "allow": _allowed(request, sandboxed=sandboxed),
                "deny": _denied(request, sandboxed=sandboxed),
            },
        }
        if sandboxed and request.permissions is not Permissions.ASK:
            settings["hooks"] |= claude_approvals.hooks(request)
        else:
            claude_approvals.withdraw(request)
        if sandboxed:
            settings["sandbox"] = claude_sandbox.settings(request)
            env |= claude_sandbox.variables(request)
        elif wants_sandbox or mode == "bypassPermissions":
            settings["sandbox"] = {"enabled": False}
        if mode == "bypassPermissions":
            settings["skipDangerousModePermissionPrompt"] = True
            if os.geteuid() == 0:
                env["IS_SANDBOX"] = "1"  # or it refuses this mode to root
        options = {
            "permission-mode": mode,
            "settings": _write_json(request.scratch / "claude-settings.json", settings),
            "mcp-config": _write_json(request.scratch / "claude-mcp.json", {"mcpServers": _mcp_servers(request)}),
            "model": request.model,
            "effort": request.effort,
            "resume": request.conversation,
        }
        arguments = [f"--{name}={value}" for name, value in options.items() if value]
        return Launch([*claude_first_prompt.launcher(request), "claude", *arguments], env)

    def submit(self, text: str) -> str:
        # Each of these would attach a file, or hold the prompt back for a person to review.
        text = _NOT_ASCII.sub(_made_visible, _VARIATION_SELECTORS.sub("", as_prompt(text)))
        text, mentions = _FILE_MENTION.subn(r"\\@", _IMAGE_PATH.sub(r"\g<0> (file)", text))
        return paste_and_enter(f"{text}\n\n{MENTIONS_ESCAPED}" if mentions else text)

    def compact(self) -> Keystrokes | None:
        return Keystrokes(paste_and_enter("/compact"), receipt="PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        tool = payload.get("tool_name")
        output = payload.get("tool_response") or payload.get("error")
        return HookFacts(
            conversation=payload.get("session_id"),
            may_have_written=tool in WRITING_TOOLS,
            denied=refusals.refusal_in(output) if tool == "Bash" else _refused_call(payload),
        )

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return state_reports.classify_dialog(report, screen, ready_before=ready_before)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        return state_reports.classify_error(report, "")


def _refused_call(payload: Mapping[str, Any]) -> str | None:
    for call in payload.get("tool_calls", ()):
        if _REFUSED.match(str(call.get("tool_response"))):
            return refusals.refused_call(call)
    return None


def _made_visible(match: re.Match[str]) -> str:
    character = match[0]
    invisible = unicodedata.category(character) in {"Cf", "Cn", "Zl", "Zp"} or _BLANK_LETTERS.match(character)
    return f"<U+{ord(character):04X}>" if invisible else character


def _mode(request: LaunchRequest, *, sandboxed: bool) -> str:
    if sandboxed:
        return "dontAsk" if request.permissions is Permissions.ASK else "manual"  # a hook answers its prompts
    if request.permissions is Permissions.FULL:
        return "bypassPermissions"
    return "manual" if request.read_only or request.permissions is Permissions.ASK else "acceptEdits"


def _allowed(request: LaunchRequest, *, sandboxed: bool) -> list[str]:
    rules = [f"mcp__{name}" for name in _mcp_servers(request)]
    rules += [_rule("Read", folder) for folder in (request.repository, *request.readable)]
    if sandboxed:
        rules += ["Bash", "WebSearch"]
    if request.permissions is Permissions.WORKSPACE and not request.read_only:
        folders = (request.workspace, *sandbox_access.user_folders(request))
        rules += [_rule(tool, folder) for folder in folders for tool in ("Read", "Edit")]
    return rules


def _denied(request: LaunchRequest, *, sandboxed: bool) -> list[str]:
    rules = [_rule("Read", request.private), *(_rule("Edit", folder) for folder in (request.private, *request.skills))]
    rules += TOOLS_THAT_WAIT_FOR_A_PERSON
    if request.read_only:
        rules += [*EDITING_TOOLS, "EnterWorktree"]
    if request.read_only and not sandboxed:
        # A rule on a path also covers the shell's redirections and file commands, as far as the CLI can read them.
        rules += [_rule("Edit", folder) for folder in sandbox_access.protected_folders(request)]
        rules += [f"Bash(git {command} *)" for command in WRITING_GIT_COMMANDS]
    return rules


def _rule(tool: str, folder: Path) -> str:
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", str(folder))
    return f"{tool}(/{pattern}/**)"


def _hooks(request: LaunchRequest) -> dict[str, Any]:
    command = request.hook_command
    hook = {"type": "command", "command": command}
    # A refused call reaches only PostToolBatch, which takes no matcher.
    on_refusal = f'calls=$(cat); case $calls in {_REFUSED_IN_SHELL}) printf %s "$calls" | ({command}\n);; esac'
    after_writing = [{"matcher": "|".join(WRITING_TOOLS), "hooks": [hook | {"async": True}]}]
    return {
        "UserPromptSubmit": [{"hooks": claude_first_prompt.hooks(request)}],
        "PostCompact": [{"hooks": [hook]}],
        "Stop": [{"hooks": [hook | {"async": True}]}],
        **dict.fromkeys(("PostToolUse", "PostToolUseFailure"), after_writing),
        "PostToolBatch": [{"hooks": [{"type": "command", "command": on_refusal, "async": True}]}],
    }


def _mcp_servers(request: LaunchRequest) -> dict[str, Any]:
    servers: dict[str, Any] = {
        name: {"type": "http", "url": server.url} if server.url else {"command": server.command, "args": server.args}
        for name, server in request.sandbox.mcp_servers.items()
    }
    servers[MCP_SERVER] = {
        "type": "http",
        "url": request.mcp_url,
        "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
        "alwaysLoad": True,
        "timeout": TOOL_TIMEOUT_MS,
    }
    return servers


def _may_be_logged_in(env: Mapping[str, str], state: Mapping[str, Any]) -> bool:
    folder = claude_folder(env)
    settings = read_json(folder / "settings.json")
    return (
        sys.platform == "darwin"  # the keychain cannot be asked without a prompt
        or any(name.startswith(LOGIN_VARIABLES) for name in (*env, *settings.get("env", ())))
        or "apiKeyHelper" in settings
        or "primaryApiKey" in state
        or (folder / ".credentials.json").exists()
    )


def _write_json(path: Path, value: object) -> str:
    path.write_text(json.dumps(value, indent=2))
    return str(path)
