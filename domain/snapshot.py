"""What git says about a workspace."""

from teamrun.domain.model import Model


class Snapshot(Model):
    """A checkout at one moment: its last commit plus all uncommitted work, as one git tree."""

    root: str
    tree: str
    head: str | None = None
    """None in a repository with no commit."""
    branch: str | None = None
    """None on a detached head."""


class Change(Model):
    status: str
    """Git's name-status letter."""
    path: str


class Worktree(Model):
    """A worktree on a branch of its own, made for one run."""

    path: str
    branch: str
