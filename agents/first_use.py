"""Gets a CLI that has only its key past its first-use dialogs, with a stand-in for the folder of its settings."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import tomlkit

from teamrun.agents import claude, cli_settings, codex
from teamrun.store.files import write_atomically

KEY_END = 20
"""Claude Code remembers an approved key by this many of its last characters."""
CODEX_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_CARRIED_OVER = ("settings.json", "config.toml", "CLAUDE.md", "AGENTS.md", "skills", "agents", "commands", "rules")


def _carry_over(original: Path, folder: Path) -> None:
    folder.mkdir(mode=0o700)
    for name in _CARRIED_OVER:
        with suppress(FileNotFoundError):
            (shutil.copytree if (original / name).is_dir() else shutil.copyfile)(original / name, folder / name)


def _for_claude(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    original, state = cli_settings.claude_folder(env), cli_settings.read_json(cli_settings.claude_state_file(env))
    key = env.get("ANTHROPIC_API_KEY", "").strip()[-KEY_END:]
    is_approved = not key or key in state.get("customApiKeyResponses", {}).get("approved", ())
    has_key = any(value and name.startswith(claude.LOGIN_VARIABLES) for name, value in env.items())
    if (state.get("hasCompletedOnboarding") and is_approved) or (
        not has_key and (original / ".credentials.json").exists()
    ):
        return {}
    _carry_over(original, folder)
    answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [key] if key else []}}
    write_atomically(folder / ".claude.json", json.dumps(state | answers))
    return {"CLAUDE_CONFIG_DIR": str(folder)}


def _for_codex(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """In a terminal it takes a key only from its login file, and an address only from its settings."""
    key = next((env[name].strip() for name in CODEX_KEYS if env.get(name)), None)
    if not (key and codex.seems_logged_out(env)):
        return {}
    _carry_over(codex.folder_of(env), folder)
    write_atomically(folder / "auth.json", json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": key}))
    if url := env.get("OPENAI_BASE_URL"):  # or a gateway's key would go to OpenAI
        config = folder / "config.toml"
        settings = tomlkit.parse(config.read_text("utf-8-sig", errors="replace") if config.exists() else "")
        settings.setdefault("openai_base_url", url)
        write_atomically(config, settings.as_string())
    return {"CODEX_HOME": str(folder)}


def stand_in_folders(env: Mapping[str, str], place: Path) -> dict[str, str]:
    """Makes those that are needed in `place`, and returns the variables that point the CLIs at them."""
    return _for_claude(env, place / "claude") | _for_codex(env, place / "codex")
