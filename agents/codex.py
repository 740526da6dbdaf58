"""Codex in a terminal."""

import hashlib
import json
import re
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from teamrun.agents import browser, codex_models, programs, proxies, questions, refusals, state_reports, trust
from teamrun.agents.footprint import Folder, Footprint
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
from teamrun.host.control import own_module

EFFORTS = ("low", "medium", "high", "xhigh", "max", "ultra")
OLDEST_VERSION = "0.163.0"
"""The first that sends state reports."""
PROFILE = "teamrun"
WRITING_TOOLS = ("Bash", "apply_patch")
QUESTION_TOOLS = ("request_user_input", "request_user_input_async", "send_message_to_user_async")
"""What the model asks with these goes to the inbox."""
CONNECT_SECONDS = 60
_OFFERED_AT_ONCE = {"omit_tools_from": ["deferred", "code_mode"]}
"""Or the model is never told the tools' names."""
_FOLDER = Folder(
    default=".codex",
    moved_by="CODEX_HOME",
    guarded=(
        *("hooks.json", "AGENTS.md", "AGENTS.override.md", "environments*.toml", "managed_config*.toml"),
        *("hooks/", "rules/", "skills/", "prompts/", "agents/", "plugins/", "packages/", ".tmp/"),
    ),
    private=("shell_snapshots/", "tmp/"),
    settings=("config.toml", "*.config.toml", ".env"),
)
_FOOTPRINT = Footprint(
    folders=(_FOLDER,),
    hosts=("api.openai.com", "auth.openai.com", "chatgpt.com"),
    needless=("ab.chatgpt.com", "github.com", "raw.githubusercontent.com"),
    variables=("OPENAI_*", "CODEX_*"),
)


class Codex:
    name = "codex"
    stash_keys = ""
    background_hook: str | None = None

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        return Capabilities(title="Codex", efforts=EFFORTS, compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return programs.is_on_path("codex", env)

    def install_hint(self) -> str:
        return "npm install -g @openai/codex"

    def why_unusable(self, env: Mapping[str, str]) -> str | None:
        return state_reports.why_unreported("codex", "Codex", OLDEST_VERSION, self.install_hint(), env)

    def footprint(self, env: Mapping[str, str], repository: Path) -> Footprint:
        settings = _dotenv(env)  # its proxy would replace the sandbox's, so the launch passes the rest on instead
        return replace(
            _FOOTPRINT, unreadable=(_FOLDER.path(env) / ".env",) if proxies.proxy_variables(settings) else ()
        )

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        folder = _FOLDER.path(env)
        try:
            config = _read_config(folder)
        except tomllib.TOMLDecodeError as error:
            return [f"Codex will not start until {folder / 'config.toml'} is mended: {error}."]
        found = []
        if seems_logged_out(env):
            found.append("Codex seems to be logged out. Run `codex login`.")
        if not _knows(config, repository):
            found.append(trust.warning("Codex", "codex", repository))
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        asks = request.asks
        argv = ["codex", "resume"] if request.conversation else ["codex"]
        argv += ["--no-daemon", f"--cd={request.workspace}", f"--ask-for-approval={'on-request' if asks else 'never'}"]
        config: dict[str, Any] = {
            "mcp_servers": _mcp_servers(request),
            "hooks": _hooks(request.hook_command),
            "allow_login_shell": False,  # /etc/profile may reset PATH, and drop the user's virtualenv from it
            "features.hooks": True,
            "features.skill_mcp_dependency_install": False,  # it would wait for a person's answer
            "features.goals": False,  # a goal would start turns after the step is over
            "tools.experimental_request_user_input.enabled": False,  # a step asks by completing with needsInput
            "check_for_update_on_startup": False,  # the offer would hold the console until a person answers
            "notice.model_migrations": _model_offers(request),  # so would these, unless they count as seen
            "notice.hide_rate_limit_model_nudge": True,  # and the offer of a cheaper model near a usage limit
        }
        if asks:  # it asks only to leave its own sandbox
            access = {":root": "read", ":tmpdir": "write", str(request.private): "deny"}
            config |= {"default_permissions": PROFILE, f"permissions.{PROFILE}": {"filesystem": access}}
        else:
            argv.append("--sandbox=danger-full-access")
        if request.confined:  # its commands may well need the hosts that it does not
            config["shell_environment_policy.set"] = proxies.EXEMPT
        if (request.confined or request.trusted) and _would_ask_for_trust(request):
            config["projects"] = {str(request.repository.resolve()): {"trust_level": "trusted"}}
            argv = argv if request.trusted else [*trust.asking_first("Codex"), *argv]
        if request.effort:
            config["model_reasoning_effort"] = request.effort
        argv += [f"--config={key}={_toml(value)}" for key, value in config.items()]
        if request.model:
            argv.append(f"--model={request.model}")
        if request.conversation:
            argv += ["--", request.conversation]
        env, own = {**request.env, MCP_URL_VARIABLE: request.mcp_url}, _dotenv(request.env)
        if request.confined and proxies.proxy_variables(own):
            env |= own
        return Launch(argv, env | proxies.loopback_exemption(env | own))

    def submit(self, text: str) -> str:
        return paste_and_enter(as_prompt(text))

    def compact(self) -> Keystrokes | None:
        return Keystrokes(paste_and_enter("/compact"), receipt="PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        wrote = payload.get("tool_name") in WRITING_TOOLS
        return HookFacts(
            conversation=None if payload.get("agent_id") else payload.get("session_id"),
            forgot=payload.get("hook_event_name") == "PostCompact",
            may_have_written=wrote,
            denied=refusals.refusal_in(payload.get("tool_response")) if wrote else None,
        )

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return state_reports.classify_dialog(report, screen, ready_before=ready_before)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        return state_reports.classify_error(report, state_reports.last_error({}, screen))


def _dotenv(env: Mapping[str, str]) -> dict[str, str]:
    """What Codex adds to its own environment."""
    found = dotenv_values(_FOLDER.path(env) / ".env")
    return {name: value for name, value in found.items() if value and not name.upper().startswith("CODEX_")}


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((folder / "config.toml").read_text("utf-8-sig", errors="replace"))
    except OSError:
        return {}


def _needs_login_file(config: Mapping[str, Any]) -> bool:
    name = config.get("model_provider", "openai")
    needs_login = name == "openai" or config.get("model_providers", {}).get(name, {}).get("requires_openai_auth")
    return bool(needs_login) and config.get("cli_auth_credentials_store", "file") == "file"


def folder_of(env: Mapping[str, str]) -> Path:
    return _FOLDER.path(env)


def seems_logged_out(env: Mapping[str, str]) -> bool:
    try:
        return _needs_login_file(_read_config(folder_of(env))) and not (folder_of(env) / "auth.json").exists()
    except tomllib.TOMLDecodeError:  # Codex reports it
        return False


def _knows(config: Mapping[str, Any], repository: Path) -> bool:
    return "trust_level" in config.get("projects", {}).get(str(repository.resolve()), {})


def _would_ask_for_trust(request: LaunchRequest) -> bool:
    try:
        config = _read_config(_FOLDER.path(request.env))
    except tomllib.TOMLDecodeError:  # Codex reports it
        return False
    return not (_knows(config, request.repository) or _knows(config, request.workspace))


def _model_offers(request: LaunchRequest) -> dict[str, str]:
    return codex_models.offers(programs.outside(request.workspace, request.env), _FOLDER.path(request.env))


def _own_servers(request: LaunchRequest) -> dict[str, Any]:
    """The MCP servers in the user's settings of Codex. An override for one of the repository's would not load."""
    try:
        return dict(_read_config(_FOLDER.path(request.env)).get("mcp_servers", {}))
    except tomllib.TOMLDecodeError:  # Codex reports it
        return {}


def _mcp_servers(request: LaunchRequest) -> dict[str, Any]:
    approved = {"default_tools_approval_mode": "approve"}
    servers: dict[str, Any] = {
        name: server.model_dump(exclude_defaults=True) | approved for name, server in request.servers.items()
    }
    for name, server in request.servers.items():
        if server.is_teamruns:
            # Codex gives a server few variables. This one must know its home and its agent, and starts runs.
            servers[name]["env_vars"] = sorted(request.env)
        if server.is_teamruns or name in {"teamrun", browser.SERVER}:
            servers[name]["required"] = True  # or the first turn may begin before its tools are there
        if name == browser.SERVER:
            servers[name] |= _OFFERED_AT_ONCE
    for name, server in (_own_servers(request) | servers).items():
        if request.confined and "command" in server:
            names = [*server.get("env_vars", ()), *request.sandbox_variables]
            servers[name] = servers.get(name, {}) | {"env_vars": names, "env": proxies.EXEMPT}
    servers[MCP_SERVER] = approved | {
        "url": request.mcp_url,
        "bearer_token_env_var": TOKEN_VARIABLE,
        "required": True,
        "startup_timeout_sec": CONNECT_SECONDS,
        **_OFFERED_AT_ONCE,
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
