"""Where a checkout sits in its repository."""

from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git.errors import WorkspaceMissingError
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.text import readable
from teamrun.domain.errors import BadInputError


@dataclass(frozen=True)
class Layout:
    repository: Path
    """The main checkout."""
    git_folders: tuple[Path, ...]
    """The common git folder, then the checkout's own if that is another."""
    root: Path
    """The top of the checkout that was asked about."""


@explained
def layout(root: Path) -> Layout:
    found = locate(root)
    return Layout(found.main_checkout, tuple(dict.fromkeys([found.common_folder, found.own_folder])), found.root)


@explained
def worktree_of(root: Path, candidate: Path) -> Path:
    """The top of `candidate`, which must be in a worktree of the same repository as `root`."""
    ours = locate(root)
    refusal = BadInputError(
        readable(f"{candidate} is not in a worktree of {ours.main_checkout}. Name one that `git worktree list` shows.")
    )
    try:
        theirs = locate(root / candidate)
    except (BadInputError, WorkspaceMissingError, OSError, ValueError) as error:
        raise refusal from error
    if theirs.common_folder != ours.common_folder:
        raise refusal
    return theirs.root
