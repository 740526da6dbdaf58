"""Finding programs and the home folder in the user's environment, which is not the service's own."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path


def find_program(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH", os.defpath))


def is_on_path(program: str, env: Mapping[str, str]) -> bool:
    return find_program(program, env) is not None


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())
