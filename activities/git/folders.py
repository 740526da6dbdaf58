"""Where a project's worktrees live.

They are outside the project, because tools look for dependencies and settings in every folder above their own, and
walk every folder below it. They are outside teamrun's home, which is backed up, and outside the cache, which is swept.
"""

import hashlib
import re
from pathlib import Path

from platformdirs.unix import Unix

from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import WORKTREES, Repository
from teamrun.activities.git.text import readable


def worktrees_of(source: Repository, setting: str | None) -> Path:
    """`setting` is the user's `worktreeFolder`, which all their projects share."""
    # On macOS too: many build tools trip over the space in "Application Support".
    shared = Path(setting).expanduser() if setting else Unix("teamrun-worktrees").user_data_path
    project = source.main_checkout
    name = re.sub(r"[^\w-]", "-", project.name, flags=re.ASCII)[:30]
    return shared.resolve() / f"{name}-{hashlib.sha256(bytes(project)).hexdigest()[:8]}{WORKTREES}"


def require_outside(source: Repository, folder: Path) -> None:
    for checkout in (source.main_checkout, source.origin or source.root):
        if folder.is_relative_to(checkout):
            raise GitError(
                readable(
                    f"Worktrees would go to {folder.parent}, inside the project {checkout}, where a check can pass on "
                    "the project's code. Set `worktreeFolder` in your settings to a folder outside it."
                )
            )


def prepare(folder: Path) -> None:
    """Private, as worktrees hold copies of secrets, and ignored by any repository above it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / ".gitignore").open("ab") as ignore_file:
        if ignore_file.tell() == 0:
            ignore_file.write(b"*\n")


def annex_of(worktree: Path) -> Path:
    """For what teamrun's environment gives one worktree alone, such as a build folder. It goes with the worktree."""
    return worktree.with_name(f".{worktree.name}.annex")
