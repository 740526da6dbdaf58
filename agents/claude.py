"""Claude Code in a terminal."""

import json
import os
import re
import shlex
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.agents import (
    claude_first_prompt,
    claude_footprint,
    claude_turn_end,
    cli_settings,
    metering,
    programs,
    proxies,
    refusals,
    state_reports,
    trust,
)
from teamrun.agents.cli_settings import claude_folder, read_json
from teamrun.agents.footprint import Footprint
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
from teamrun.store.files import write_atomically

# Ctrl+S stashes a draft. On an empty box it brings an earlier stash back instead, and leaves a lone ! in shell mode.
# Ctrl+K and Ctrl+U clear both, half a line at a time. Ctrl+Y undoes that.
# They are spelt as escape sequences, because a long run of plain control characters is taken for a paste.
STASH_DRAFT = "\x1b[115;5u" + "\x1b[107;5u\x1b[117;5u" * 16
OLDEST_VERSION = "2.1.295"
"""The first that sends state reports."""
TOOL_TIMEOUT_MS = 110_000
EFFORTS = ("low", "medium", "high", "xhigh", "max")
EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
WRITING_TOOLS = ("Bash", *EDITING_TOOLS)
TOOLS_THAT_WAIT_FOR_A_PERSON = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
TOOLS_OF_NO_USE_TO_A_STEP = ("ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "ReportFindings")
"""They start turns after the step is over, or report to a screen that nobody watches. Each request pays for them."""
LOGIN_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_")
MENTIONS_ESCAPED = "(Where a word above begins with \\@, the backslash was added on the way. The original has none.)"
"""Or a reviewer takes a decorator in the diff for a syntax error."""

_PROMPTS_ANSWERED = "claude-prompts-answered"
"""A file in the scratch folder of a console whose permission prompts a hook refuses."""
_NOBODY_THERE = "Permission to use this tool has been denied: nobody is there to approve the call."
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
        return Capabilities(title="Claude Code", efforts=EFFORTS, compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return programs.is_on_path("claude", env)

    def install_hint(self) -> str:
        return "npm install -g @anthropic-ai/claude-code"

    def why_unusable(self, env: Mapping[str, str]) -> str | None:
        return state_reports.why_unreported("claude", "Claude Code", OLDEST_VERSION, "claude update", env)

    def footprint(self, env: Mapping[str, str], repository: Path) -> Footprint:
        return claude_footprint.footprint(env, repository)

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        state = read_json(cli_settings.claude_state_file(env))
        found = []
        if not state.get("hasCompletedOnboarding"):
            found.append("Claude Code has not been set up. Run `claude` once and sign in.")
        elif not _may_be_logged_in(env, state):
            found.append("Claude Code seems to be logged out. Run `claude auth login`.")
        if not state.get("projects", {}).get(str(repository.resolve()), {}).get("hasTrustDialogAccepted"):
            found.append(trust.warning("Claude Code", "claude", repository))
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        claude_turn_end.decide_at_launch(request)
        env = {**request.env, **metering.claude_variables(request)}
        env.pop("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", None)  # it would also turn off the state reports
        settings: dict[str, Any] = {
            "hooks": _hooks(request),
            "env": proxies.loopback_exemption(env | cli_settings.claude_variables(request)),
            "disableAllHooks": False,
            "disableAgentView": True,  # there, one arrow key away, a brief would start a blank conversation
            "permissions": {"allow": _allowed(request), "deny": _denied(request)},
        }
        if not request.asks:
            settings |= {"skipDangerousModePermissionPrompt": True, "sandbox": {"enabled": False}}
            if os.geteuid() == 0:
                env["IS_SANDBOX"] = "1"  # or it refuses this mode to root
        (request.scratch / _PROMPTS_ANSWERED).unlink(missing_ok=True)
        if not request.asks and (request.confined or request.permissions is Permissions.WORKSPACE):
            settings["hooks"]["PermissionRequest"] = _refusal_of_every_prompt()
            write_atomically(request.scratch / _PROMPTS_ANSWERED, "")
        if request.confined:
            env |= dict.fromkeys(("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"), "1")
            env.pop("CLAUDE_CODE_TMPDIR", None)  # the sandbox has a temporary folder of its own
            if not any("tui" in each for each in cli_settings.claude_settings(request)):
                settings["tui"] = "default"  # or it offers another renderer at each start, as it cannot save the answer
        if request.trusted:
            env["CLAUDE_CODE_SANDBOXED"] = "1"  # it skips the trust dialog
        file, prefix = request.scratch / "claude-settings.json", claude_first_prompt.launcher(request)
        if request.confined:
            settings["env"] = proxies.back_to_the_sandboxs(cli_settings.claude_variables(request))
            prefix += proxies.filling_in(file) if settings["env"] else []
            env |= proxies.proxy_settings(cli_settings.claude_users_variables(env))  # the sandbox's proxy uses them
        options = {
            "permission-mode": "manual" if request.asks else "bypassPermissions",
            "settings": _write_json(file, settings),
            "mcp-config": _write_json(request.scratch / "claude-mcp.json", {"mcpServers": _mcp_servers(request)}),
            "model": request.model,
            "effort": request.effort,
            "resume": request.conversation,
        }
        arguments = [f"--{name}={value}" for name, value in options.items() if value]
        return Launch([*prefix, "claude", *arguments], env)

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
            forgot=payload.get("hook_event_name") == "PostCompact",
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


def answers_prompt(report: Mapping[str, str], scratch: Path) -> bool:
    """Whether a `blocked` report is of a prompt that our hook answers."""
    return state_reports.message(report).startswith("approve ") and (scratch / _PROMPTS_ANSWERED).exists()


def _refusal_of_every_prompt() -> list[dict[str, Any]]:
    """Even while it bypasses permissions, it asks where one of the user's `ask` rules applies."""
    decision = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": _NOBODY_THERE}}
    command = f"echo {shlex.quote(json.dumps({'hookSpecificOutput': decision}))}"
    return [{"hooks": [{"type": "command", "command": command}]}]


def _allowed(request: LaunchRequest) -> list[str]:
    rules = [f"mcp__{name}" for name in _mcp_servers(request)]
    if request.asks:
        return rules + [_rule("Read", folder) for folder in (request.repository, *request.readable)]
    return [*rules, "Bash", "Read", "Edit", "WebFetch", "WebSearch", "Skill"]  # an organisation may forbid bypassing


def _denied(request: LaunchRequest) -> list[str]:
    rules = [_rule("Read", request.private), _rule("Edit", request.private), *TOOLS_THAT_WAIT_FOR_A_PERSON]
    rules += TOOLS_OF_NO_USE_TO_A_STEP
    return [*rules, *EDITING_TOOLS, "EnterWorktree"] if request.read_only else rules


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
        for name, server in request.servers.items()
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
    write_atomically(path, json.dumps(value, indent=2))  # it follows no link that the agent has left there
    return str(path)
