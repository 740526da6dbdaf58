"""The environment of the shell that started a run, and the run's secrets, kept until the run closes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from teamrun.store.files import write_atomically
from teamrun.store.home import Home

EXPORTS_MARKER = "TEAMRUN_ENV"
"""Lists the variables that `teamrun env` exported."""


_lent: dict[str, dict[str, str]] = {}


@contextmanager
def lent(run: str, env: Mapping[str, str]) -> Iterator[None]:
    """A closed run borrows the environment of whoever merges it. That stays in memory, so a kill leaves none behind."""
    _lent[run] = dict(env)
    try:
        yield
    finally:
        del _lent[run]


def is_lent(run: str) -> bool:
    return run in _lent


def without_exports(env: Mapping[str, str]) -> dict[str, str]:
    ours = {EXPORTS_MARKER, *env.get(EXPORTS_MARKER, "").split()}
    return {name: value for name, value in env.items() if name not in ours}


def _file(home: Home, run: str) -> Path:
    return home.private / "environments" / f"{run}.json"


def keep(home: Home, run: str, env: Mapping[str, str]) -> None:
    write_atomically(_file(home, run), json.dumps(dict(env)))


def load(home: Home, run: str) -> dict[str, str]:
    if run in _lent:
        return dict(_lent[run])
    env: dict[str, str] = json.loads(_file(home, run).read_bytes())
    return env


def keep_secrets(home: Home, run: str, secrets: list[str]) -> None:
    if run not in _lent:
        write_atomically(_file(home, run).with_suffix(".secrets"), json.dumps(secrets))


def load_secrets(home: Home, run: str) -> list[str]:
    """None are known of a closed run. A restore leaves the file empty."""
    with suppress(FileNotFoundError):
        return list(json.loads(_file(home, run).with_suffix(".secrets").read_bytes() or "[]"))
    return []


def forget(home: Home, run: str) -> None:
    _file(home, run).with_suffix(".secrets").unlink(missing_ok=True)
    _file(home, run).unlink(missing_ok=True)
