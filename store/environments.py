"""The environment of the shell that started a run, kept until the run closes."""

import json
from collections.abc import Mapping
from pathlib import Path

from teamrun.store.files import write_atomically
from teamrun.store.home import Home

EXPORTS_MARKER = "TEAMRUN_ENV"
"""Lists the variables that `teamrun env` exported."""


def without_exports(env: Mapping[str, str]) -> dict[str, str]:
    ours = {EXPORTS_MARKER, *env.get(EXPORTS_MARKER, "").split()}
    return {name: value for name, value in env.items() if name not in ours}


def _file(home: Home, run: str) -> Path:
    return home.private / "environments" / f"{run}.json"


def keep(home: Home, run: str, env: Mapping[str, str]) -> None:
    write_atomically(_file(home, run), json.dumps(dict(env)))


def load(home: Home, run: str) -> dict[str, str]:
    env: dict[str, str] = json.loads(_file(home, run).read_bytes())
    return env


def forget(home: Home, run: str) -> None:
    _file(home, run).unlink(missing_ok=True)
