"""For each CLI: the user's settings that point it at the scripted model, and how its model calls tools."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

import tomlkit

from tests.support import other_clis, real_clis
from tests.support.real_clis import MADE_UP_KEY
from tests.support.scripted_model import Call, Text, Tool

MODELS = USUAL, CHOSEN = "usual", "chosen"
KEY_VARIABLE = "SCRIPTED_MODEL_KEY"
PRICE = 1.0
"""Of a million tokens, for the CLIs whose settings take one."""


def _tool(name, *keys, **fixed):
    return lambda _, *values: Call(Tool(name), dict(zip(keys, map(str, values), strict=True)) | fixed)


def _prefixed(pattern):
    return lambda _, server, tool, arguments: Call(Tool(pattern.format(server, tool)), arguments)


def _native(request, server, tool, arguments):
    return Call(request.find_tool(tool) or Tool(f"mcp__{server}__{tool}"), arguments)


@dataclass(frozen=True)
class Dialect:
    mcp: Callable
    write: Callable
    shell: Callable | None
    files: Callable = lambda _: {}
    """Its settings, by their path in HOME, given the model's URL."""
    env: Callable = lambda _: {}
    model: str = CHOSEN
    """As a step names it. The model server sees the part after any slash."""
    own_settings: tuple[str, ...] = field(default=())
    """Settings files that `real_clis.prepare_home` writes."""


def _opencode(url):
    variants = {"low": {"reasoningEffort": "low"}, "high": {"reasoningEffort": "high"}}
    prices, limit = {"input": PRICE, "output": PRICE}, {"context": 200_000, "output": 32_000}
    model = {"reasoning": True, "variants": variants, "cost": prices, "limit": limit}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": MADE_UP_KEY},
        "models": dict.fromkeys(MODELS, model),
    }
    config = {"$schema": "https://opencode.ai/config.json", "model": f"s/{USUAL}", "provider": {"s": provider}}
    return {".config/opencode/opencode.json": config}


def _grok(url):
    model = {"base_url": f"{url}/v1", "env_key": KEY_VARIABLE, "supports_reasoning_effort": True}
    models = {name: model | {"model": name} for name in MODELS}
    return {".grok/config.toml": {"models": {"default": USUAL}, "model": models, "cli": {"auto_update": False}}}


def _gemini(_):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": USUAL},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {".gemini/settings.json": settings}


def _vibe(url):
    prices = {"input_price": PRICE, "output_price": PRICE}
    config = {
        "active_model": USUAL,
        "enable_telemetry": False,
        "enable_update_checks": False,
        "providers": [{"name": "s", "api_base": f"{url}/v1", "api_key_env_var": KEY_VARIABLE}],
        "models": [{"name": name, "alias": name, "provider": "s", **prices} for name in MODELS],
    }
    return {".vibe/config.toml": config}


def _kimi(url):
    model = {"provider": "s", "max_context_size": 200_000, "capabilities": ["thinking", "tool_use"]}
    config = {
        "default_model": USUAL,
        "telemetry": False,
        "providers": {"s": {"type": "openai", "base_url": f"{url}/v1", "api_key": MADE_UP_KEY}},
        "models": {name: model | {"model": name, "support_efforts": ["low", "high"]} for name in MODELS},
    }
    return {".kimi-code/config.toml": config}


def _qwen(url):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": USUAL},
        "modelProviders": {"openai": [{"id": name, "baseUrl": f"{url}/v1", "envKey": KEY_VARIABLE} for name in MODELS]},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {".qwen/settings.json": settings}


def _aider(url):
    return {".aider.conf.yml": {"model": f"openai/{USUAL}", "openai-api-base": f"{url}/v1", "analytics": False}}


def _in_typescript(_, server, tool, arguments):
    source = f"async function main() {{ return await tools.mcp_{server}.{tool}({json.dumps(arguments)}); }}"
    return Call(Tool("run_typescript"), {"code": source})


def _codex_write(request, path, text):
    """A model that Codex does not know has only the shell."""
    if request.model == CHOSEN:
        return real_clis.shell_call(request, shlex.join(["printf", text]) + f" > {shlex.quote(str(path))}")
    return real_clis.write_call(request, path, text)


def in_reply(_, __, tool, arguments):
    return Text(f"```teamrun {tool}\n{json.dumps(arguments)}\n```\n")


def _search_and_replace(_, path, text):
    """With a call, because a reply without one ends the turn."""
    edit = f"{path}\n```\n<<<<<<< SEARCH\n=======\n{text}>>>>>>> REPLACE\n```\n\n"
    return Text(edit + in_reply(None, None, "team_read_notes", {}).text)


DIALECTS = {
    "claude": Dialect(
        _native,
        real_clis.write_call,
        real_clis.shell_call,
        files=lambda _: {".claude/settings.json": {"theme": "dark"}},
    ),
    "codex": Dialect(_native, _codex_write, real_clis.shell_call, own_settings=(".codex/config.toml",)),
    "opencode": Dialect(
        _prefixed("{}_{}"),
        _tool("write", "filePath", "content"),
        _tool("bash", "command", description="A command"),
        _opencode,
        lambda _: {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"},
        model=f"s/{CHOSEN}",
    ),
    "grok": Dialect(
        lambda _, server, tool, given: Call(Tool("use_tool"), {"tool_name": f"{server}__{tool}", "tool_input": given}),
        _tool("write", "file_path", "content"),
        _tool("run_terminal_command", "command", description="A command"),
        _grok,
        lambda _: {"GROK_TELEMETRY_ENABLED": "0"},
    ),
    "copilot": Dialect(
        _prefixed("{}-{}"),
        _tool("create", "path", "file_text"),
        _tool("bash", "command", description="A command"),
        lambda _: {".copilot/settings.json": {"theme": "dark"}},
        lambda url: {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": USUAL, "COPILOT_OFFLINE": "true"},
        model="claude-sonnet-4.6",  # it takes an effort only for a model that it knows
    ),
    "gemini": Dialect(
        _prefixed("mcp_{}_{}"),
        _tool("write_file", "file_path", "content"),
        _tool("run_shell_command", "command"),
        _gemini,
        lambda url: {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": MADE_UP_KEY,
        },
    ),
    "vibe": Dialect(_in_typescript, _tool("write_file", "path", "content"), _tool("bash", "command"), _vibe),
    "kimi": Dialect(_prefixed("mcp__{}__{}"), _tool("Write", "path", "content"), _tool("Bash", "command"), _kimi),
    "qwen": Dialect(
        lambda _, server, tool, given: Call(Tool("tool_call"), {"name": f"mcp__{server}__{tool}", "arguments": given}),
        _tool("write_file", "file_path", "content"),
        _tool("run_shell_command", "command"),
        _qwen,
    ),
    "aider": Dialect(
        in_reply,
        _search_and_replace,
        None,
        _aider,
        lambda _: {"OPENAI_API_KEY": MADE_UP_KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
        model=f"openai/{CHOSEN}",
    ),
}


def prepare_home(home, url, project, names):
    """Returns the whole environment under which these CLIs use the model, and their settings files."""
    env = real_clis.prepare_home(home, url, trusted=[project])
    settings = []
    for name in names:
        dialect = DIALECTS[name]
        env |= dialect.env(url)
        if name in other_clis.PACKAGES:
            # After the system's folders, so that a virtual environment's Python is nobody's `python3`.
            env["PATH"] += f"{os.pathsep}{other_clis.programs(name)}"
        for path, values in dialect.files(url).items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(tomlkit.dumps(values) if path.endswith(".toml") else json.dumps(values))
        settings += [home / path for path in (*dialect.files(url), *dialect.own_settings)]
    if "gemini" in names:
        (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    return env, settings
