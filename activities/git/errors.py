"""What can go wrong in a checkout."""

from pathlib import Path

from teamrun.domain.errors import TeamrunError


class GitError(TeamrunError):
    """A git command failed, or the repository's state forbids the operation."""


class WorkspaceMissingError(TeamrunError):
    def __init__(self, folder: Path | str) -> None:
        super().__init__(f"The workspace {folder} is gone. Put it back, or fork the run if it was a worktree.")
