"""What git's settings say about a sandbox. No agent can write them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import split_records

_REMOTE = re.compile(r"remote\..*\.(push)?url|url\.(?P<base>.*)\.insteadof")
_PLACE = re.compile(r"\w+://(?:[^/]*@)?(?P<host>[\w.-]+)(?::(?P<port>\d+))?(/|$)|(?:[^/]*@)?(?P<ssh>[\w.-]+):(?!//|:)")


def _host(url: str) -> str | None:
    if not (found := _PLACE.match(url)):
        return None
    name = (found["host"] or found["ssh"]).lower()
    if name in {"localhost", "127.0.0.1"}:  # without a port, it would open all of them
        return f"{name}:{found['port']}" if found["port"] else None
    return name


def _rewritten(url: str, rewrites: dict[str, str]) -> str:
    short = max(filter(url.startswith, rewrites), key=len, default="")
    return rewrites.get(short, "") + url.removeprefix(short)


@dataclass
class GitSettings:
    files: list[str] = field(default_factory=list)
    """Where they were read from, which may be inside the checkout."""
    remotes: list[str] = field(default_factory=list)
    signing_keys: list[str] = field(default_factory=list)
    per_worktree: bool = False
    """Git also obeys a file in the checkout's own git folder."""

    @classmethod
    def of(cls, repository: Repository, user: Path) -> Self:
        records = split_records(repository.run("config", "--list", "--show-origin", "-z"))
        found, urls, rewrites = cls(), [], {}
        for origin, setting in zip(records[::2], records[1::2], strict=False):
            key, _, value = setting.partition("\n")
            if origin.startswith("file:"):
                found.files.append(os.path.realpath(repository.root / origin.removeprefix("file:")))
            if remote := _REMOTE.fullmatch(key):
                rewrites.update({value: remote["base"]}) if remote["base"] else urls.append(value)
            elif key == "extensions.worktreeconfig":
                found.per_worktree = True
            elif key == "user.signingkey" and value.startswith(("/", "~/")):
                found.signing_keys.append(str(user / value.removeprefix("~/").removesuffix(".pub")))
        found.remotes = list(filter(None, (_host(_rewritten(url, rewrites)) for url in urls)))
        return found
