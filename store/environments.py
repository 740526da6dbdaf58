"""The environment of the shell that started a run, and the run's secrets, kept until the run closes."""

import json
from collections.abc import Mapping
from contextlib import suppress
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


def keep_secrets(home: Home, run: str, secrets: list[str]) -> None:
    write_atomically(_file(home, run).with_suffix(".secrets"), json.dumps(secrets))


def load_secrets(home: Home, run: str) -> list[str]:
    """None are known of a closed run. A restore leaves the file empty."""
    with suppress(FileNotFoundError):
        return list(json.loads(_file(home, run).with_suffix(".secrets").read_bytes() or "[]"))
    return []


def forget(home: Home, run: str) -> None:
    _file(home, run).with_suffix(".secrets").unlink(missing_ok=True)
    _file(home, run).unlink(missing_ok=True)
