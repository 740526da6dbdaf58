"""A repository's git settings, each with the file that it comes from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from teamrun.activities.git.disk import Signature, signature
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.processes import outcome_of, plumbing, plumbing_environment
from teamrun.activities.git.text import readable, split_records

_DECIDING = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG", "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE")


class Setting(NamedTuple):
    key: str
    value: str
    file: Path | None
    """None for one from the environment."""

    @property
    def is_include(self) -> bool:
        return self.key.startswith(("include.", "includeif."))


@dataclass(frozen=True)
class Configuration:
    settings: list[Setting] = field(default_factory=list)
    files: frozenset[Path] = frozenset()
    """All that git reads, or would if they existed or their condition held."""


@dataclass
class _Memory:
    last: tuple[Configuration, dict[Path, Signature | None]] | None = None


def configuration(root: Path, env: Mapping[str, str]) -> Configuration:
    """`env` pins the git folders. Git is asked again only once a file has changed."""
    deciding = tuple(sorted((name, value) for name, value in env.items() if name.startswith(_DECIDING)))
    memory = _memory(deciding)
    known, then = memory.last or (Configuration(), None)
    now = {file: _signature(file) for file in (*known.files, Path(env["GIT_DIR"], "HEAD"))}
    if now != then:
        known = _read(root, dict(deciding))
        memory.last = known, now
    return known


@lru_cache(maxsize=256)
def _memory(_variables: tuple[tuple[str, str], ...]) -> _Memory:
    return _Memory()


def _signature(file: Path) -> Signature | None:
    try:
        return signature(file.stat())
    except OSError:
        return None


def _read(root: Path, env: Mapping[str, str]) -> Configuration:
    with plumbing(root, ["config", "--list", "-z", "--show-origin"], plumbing_environment(env), b"", []) as process:
        outcome = outcome_of(process)
    if outcome.status:
        raise GitError(f"Git cannot read its settings in {readable(str(root))}: {outcome.complaint}\nMend that.")
    records, settings = split_records(outcome.output), []
    for origin, record in zip(records[::2], records[1::2], strict=True):
        key, has_value, value = record.partition("\n")
        file = root / origin.removeprefix("file:") if origin.startswith("file:") else None
        settings.append(Setting(key, value if has_value else "true", file))
    home = env.get("HOME", "/")
    files = {Path(env["GIT_COMMON_DIR"], "config"), *(each.file for each in settings if each.file)}
    files |= {_included(each, root, home) for each in settings if each.is_include}
    if any(each.key == "extensions.worktreeconfig" for each in settings):
        files.add(Path(env["GIT_DIR"], "config.worktree"))
    if "GIT_CONFIG_GLOBAL" in env:
        files.add(root / env["GIT_CONFIG_GLOBAL"])
    else:
        files |= {Path(home, ".gitconfig"), Path(env.get("XDG_CONFIG_HOME") or f"{home}/.config", "git/config")}
    return Configuration(settings, frozenset(files - {Path(os.devnull)}))


def _included(setting: Setting, root: Path, home: str) -> Path:
    path = f"{home}{setting.value[1:]}" if setting.value.startswith("~/") else setting.value
    return (setting.file.parent if setting.file else root) / path
