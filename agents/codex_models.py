"""The newer model that Codex would offer for each old one. No setting turns all those offers off."""

import json
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.agents import programs

KEPT_SECONDS = 300
"""With a login the catalog comes from the maker's service, so it can change while Codex does not."""
_RETIRED = {"gpt-5.4": "gpt-6-sol", "gpt-5.4-mini": "gpt-6-luna", "openai.gpt-5.4": "openai.gpt-6-sol"}
"""Codex offers these successors although its catalog no longer lists the old models."""
_asking = threading.Lock()
_answers: dict[tuple[Path, Path], tuple[int, float, dict[str, str]]] = {}
"""For a program and its folder: when the program was installed, until when the answer holds, and the answer."""


def offers(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Consoles that start together ask once. Without an answer, an offer stalls the step and a person is told."""
    with _asking, suppress(OSError, ValueError, LookupError, TypeError):
        program = Path(programs.find_program("codex", env) or "")
        installed = program.stat().st_ctime_ns
        asked_of, until, found = _answers.get((program, folder), (0, 0, {}))
        if asked_of != installed or until < time.time():
            models = json.loads(programs.answer(["codex", "debug", "models"], env))["models"]
            found = {each["slug"]: each["upgrade"]["model"] for each in models if each.get("upgrade")}
            _answers[program, folder] = installed, time.time() + KEPT_SECONDS, found
        return _RETIRED | found
    return _RETIRED
