"""Reading the settings that CLIs keep for themselves."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.agents import programs


def read_json(path: Path) -> dict[str, Any]:
    """A settings file's content. Empty where the file is missing or faulty, which the CLI itself reports."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def claude_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or programs.home(env) / ".claude")
