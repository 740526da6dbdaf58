"""The secrets in a project's own files. Commands import this, so it knows no run's store."""

import io
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from dotenv import dotenv_values

from teamrun.activities.environment import find_secrets
from teamrun.activities.git.bringing import local_env_files
from teamrun.activities.git.disk import Signature, signature
from teamrun.activities.git.repository import locate
from teamrun.activities.git.text import readable
from teamrun.domain.errors import TeamrunError
from teamrun.domain.secrets import passwords_in
from teamrun.domain.settings import Settings

_LONGEST_ENV_FILE = 1_000_000


def of_project_files(project: Path, run: str) -> list[str]:
    """In its `.env` files and its remotes' URLs. Git is asked for those once a run."""
    secrets: list[str] = []
    with suppress(TeamrunError):
        files, remotes = _sources(project, run)
        secrets += passwords_in(remotes)
        for file in files:
            with suppress(OSError):
                facts = file.stat()
                if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LONGEST_ENV_FILE:  # a vault may serve a FIFO
                    secrets += _secrets_in(file, signature(facts))
    return secrets


@lru_cache(maxsize=128)
def _sources(project: Path, _run: str) -> tuple[list[Path], str]:
    return local_env_files(project), readable(locate(project).run("remote", "--verbose"))


@lru_cache(maxsize=256)
def _secrets_in(file: Path, _version: Signature) -> list[str]:
    values = dotenv_values(stream=io.StringIO(file.read_text(errors="replace")), interpolate=False)
    return find_secrets({name: value or "" for name, value in values.items()}, [], Settings())
