"""A repository that teamrun makes for itself, for the demo or a rehearsal."""

import os
import subprocess
from pathlib import Path

from teamrun.store.project import git_program


def commit_as_new_repository(folder: Path, message: str) -> None:
    """Makes a repository with no remote, hooks or user settings, so that nothing done there reaches the user's."""
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=teamrun", "-c", "user.email=scratch@teamrun.invalid"]
    for arguments in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "--allow-empty", "-m", message]):
        subprocess.run([git_program(folder, env), *arguments], cwd=folder, env=env, check=True, capture_output=True)
