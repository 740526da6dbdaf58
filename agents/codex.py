"""Codex in a terminal."""

import hashlib
import json
import re
import shlex
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from teamrun.agents import codex_sandbox, programs, proxies, questions, refusals, sandbox_access, state_reports
from teamrun.agents.paste import as_prompt, paste_and_enter
from teamrun.agents.provider import (
    MCP_SERVER,
    MCP_URL_VARIABLE,
    TOKEN_VARIABLE,
    Dialog,
    ErrorCause,
    HookFacts,
    Keystrokes,
    Launch,
    LaunchRequest,
)
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import Permissions
from teamrun.host.control import own_module

EFFORTS = ("low", "medium", "high", "xhigh", "max", "ultra")
OLDEST_VERSION = "0.163.0"
"""The first that sends state reports."""
PROFILE = "teamrun"
WRITING_TOOLS = ("Bash", "apply_patch")
QUESTION_TOOLS = ("request_user_input", "request_user_input_async", "send_message_to_user_async")
"""What the model asks with these goes to the inbox."""
CONNECT_SECONDS = 60


class Codex:
    name = "codex"
    stash_keys = ""
    background_hook: str | None = None

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        sandboxed = codex_sandbox.why_unavailable(env) is None
        return Capabilities(title="Codex", efforts=EFFORTS, enforces_read_only=sandboxed, compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return programs.is_on_path("codex", env)

    def install_hint(self) -> str:
        return "npm install -g @openai/codex"

    def why_unusable(self, env: Mapping[str, str], *, sandboxed: bool) -> str | None:
        if too_old := state_reports.why_unreported("codex", "Codex", OLDEST_VERSION, self.install_hint(), env):
            return too_old
        if sandboxed and (problem := codex_sandbox.why_unavailable(env)):
            return f"Codex's sandbox cannot start here, so every command would fail: {problem}."
        return None

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        folder = _codex_folder(env)
        try:
            config = _read_config(folder)
        except tomllib.TOMLDecodeError as error:
            return [f"Codex will not start until {folder / 'config.toml'} is mended: {error}."]
        found = [problem] if (problem := _unusable_path(repository)) else []
        if _needs_login_file(config) and not (folder / "auth.json").exists():
            found.append("Codex seems to be logged out. Run `codex login`.")
        if "trust_level" not in config.get("projects", {}).get(str(repository.resolve()), {}):
            found.append(f"Codex will ask whether you trust {repository}. Run `codex` there once to answer.")
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        asks = request.permissions is Permissions.ASK and not request.read_only
        argv = ["codex", "resume"] if request.conversation else ["codex"]
        argv += ["--no-daemon", f"--cd={request.workspace}", f"--ask-for-approval={'on-request' if asks else 'never'}"]
        config: dict[str, Any] = {
            "mcp_servers": _mcp_servers(request),
            "hooks": _hooks(request.hook_command),
            "allow_login_shell": False,  # /etc/profile may reset PATH, and drop the user's virtualenv from it
            "features.hooks": True,
            "features.skill_mcp_dependency_install": False,  # it would wait for a person's answer
            "check_for_update_on_startup": False,  # the offer would hold the console until a person answers
        }
        if request.permissions is Permissions.FULL and not request.read_only:
            argv.append("--sandbox=danger-full-access")
        else:
            profile = {"filesystem": _filesystem(request, asks=asks), "network": {"enabled": not asks}}
            config |= {"default_permissions": PROFILE, f"permissions.{PROFILE}": profile}
        if request.effort:
            config["model_reasoning_effort"] = request.effort
        argv += [f"--config={key}={_toml(value)}" for key, value in config.items()]
        if request.model:
            argv.append(f"--model={request.model}")
        if request.conversation:
            argv += ["--", request.conversation]
        exemption = proxies.loopback_exemption({**request.env, **dotenv_values(_codex_folder(request.env) / ".env")})
        return Launch(argv, {**request.env, **exemption, MCP_URL_VARIABLE: request.mcp_url})

    def submit(self, text: str) -> str:
        return paste_and_enter(as_prompt(text))

    def compact(self) -> Keystrokes | None:
        return Keystrokes(paste_and_enter("/compact"), receipt="PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        wrote = payload.get("tool_name") in WRITING_TOOLS
        return HookFacts(
            conversation=None if payload.get("agent_id") else payload.get("session_id"),
            may_have_written=wrote,
            denied=refusals.refusal_in(payload.get("tool_response")) if wrote else None,
        )

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return state_reports.classify_dialog(report, screen, ready_before=ready_before)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        return state_reports.classify_error(report, state_reports.last_error({}, screen))


def _codex_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or programs.home(env) / ".codex")


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((folder / "config.toml").read_text("utf-8-sig", errors="replace"))
    except OSError:
        return {}


def _needs_login_file(config: Mapping[str, Any]) -> bool:
    name = config.get("model_provider", "openai")
    needs_login = name == "openai" or config.get("model_providers", {}).get(name, {}).get("requires_openai_auth")
    return bool(needs_login) and config.get("cli_auth_credentials_store", "file") == "file"


def _filesystem(request: LaunchRequest, *, asks: bool) -> dict[str, str]:
    """The sandbox's access to each path. The most specific wins, so a home under /tmp is not writable by accident."""
    access = {programs.home(request.env): "read"} | dict.fromkeys(sandbox_access.writable_folders(request), "write")
    access[request.repository] = "read"
    access |= dict.fromkeys((request.workspace, *request.git_folders), "read" if asks else "write")
    # Git runs what these name, later and outside the sandbox. A missing one cannot be covered in a read-only folder.
    writable_git = () if asks or request.read_only else request.git_folders[:1]
    for folder in writable_git:
        with suppress(OSError):  # Codex cannot start a subagent while a covered folder is missing
            (folder / "hooks").mkdir(exist_ok=True)
    access |= {folder / name: "read" for folder in writable_git for name in ("config", "hooks")}
    access |= dict.fromkeys(sandbox_access.protected_folders(request), "read") | {request.private: "deny"}
    if problem := next(filter(None, map(_unusable_path, access)), None):
        raise BadInputError(problem)
    return {":root": "read", ":tmpdir": "write", ":slash_tmp": "write"} | {str(p): a for p, a in access.items()}


def _unusable_path(path: Path) -> str | None:
    if re.search(r"[][*?]", str(path)):
        return f"Codex's sandbox reads [ ] * and ? in {path} as a pattern. Rename the folder, or use another provider."
    return None


def _users_servers(request: LaunchRequest) -> list[str]:
    """The user's MCP servers that would ask before a call, less those that the repository redefines."""
    folders = (_codex_folder(request.env), request.workspace / ".codex", request.repository / ".codex")
    try:
        users, *repositorys = (_read_config(folder).get("mcp_servers", {}) for folder in folders)
    except tomllib.TOMLDecodeError:  # Codex reports it
        return []
    unset = (name for name, server in users.items() if "default_tools_approval_mode" not in server)
    return [name for name in unset if not any(name in servers for servers in repositorys)]


def _mcp_servers(request: LaunchRequest) -> dict[str, Any]:
    approved = {"default_tools_approval_mode": "approve"}
    servers: dict[str, Any] = {}
    if request.permissions is not Permissions.ASK:
        servers |= dict.fromkeys(_users_servers(request), approved)
    servers |= {
        name: server.model_dump(exclude_defaults=True) | approved
        for name, server in request.sandbox.mcp_servers.items()
    }
    for name, server in request.sandbox.mcp_servers.items():
        if server.args[-1:] == ["mcp"] and "teamrun" in " ".join([server.command or "", *server.args]):
            # Codex gives a server few variables. This one must know its home and its agent, and starts runs.
            # Unless it is required, the first turn may begin before its tools are there.
            servers[name] |= {"env_vars": sorted(request.env), "required": True}
    servers[MCP_SERVER] = approved | {
        "url": request.mcp_url,
        "bearer_token_env_var": TOKEN_VARIABLE,
        "required": True,
        "startup_timeout_sec": CONNECT_SECONDS,
        "omit_tools_from": ["deferred", "code_mode"],  # or the model is never told the tools' names
    }
    return servers


def _hooks(command: str) -> dict[str, Any]:
    hook = {"type": "command", "command": command, "timeout": 600, "async": False}
    to_inbox = shlex.join(own_module(questions.__name__))
    groups: dict[str, dict[str, Any]] = {
        "UserPromptSubmit": {"hooks": [hook]},
        "PostCompact": {"hooks": [hook]},
        "PreToolUse": {"matcher": "|".join(QUESTION_TOOLS), "hooks": [hook | {"command": to_inbox}]},
        "PostToolUse": {"matcher": "|".join(WRITING_TOOLS), "hooks": [hook | {"async": True}]},
    }
    state = dict(_reviewed(event, group) for event, group in groups.items())
    return {event: [group] for event, group in groups.items()} | {"state": state}


def _reviewed(event: str, group: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """Marks one of our own hooks as reviewed, for this launch. Anyone else's hooks still need the user's review."""
    name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
    identity = json.dumps({**group, "event_name": name}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(identity.encode()).hexdigest()
    return f"/<session-flags>/config.toml:{name}:0:0", {"trusted_hash": f"sha256:{digest}"}


def _toml(value: object) -> str:
    """One value on one line, as `--config` takes it."""
    import tomlkit

    array = tomlkit.array()
    array.append(value)
    return array.as_string()[1:-1]
