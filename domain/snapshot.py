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
    skipped: list[str] = []
    """What the tree leaves out: nested repositories with no commit, and files that cannot be read."""
    large: list[str] = []
    """Untracked files of which the tree holds only the size and a digest."""
    details: str | None = None
    """A blob with the rest of what a rewind needs. Compare `tree` to learn whether files changed."""
    taken_at: float = 0
    """Seconds since the epoch, which put parallel steps' snapshots in order. 0 in one that 0.2 took."""

    def __eq__(self, other: object) -> bool:
        """Whether both show the same, whenever they were taken."""
        return isinstance(other, Snapshot) and vars(self) | {"taken_at": other.taken_at} == vars(other)

    __hash__ = None  # type: ignore[assignment]

    def differs_from(self, other: "Snapshot") -> bool:
        return (self.tree, self.head, self.branch) != (other.tree, other.head, other.branch)


class Change(Model):
    status: str
    """Git's name-status letter."""
    path: str


class Worktree(Model):
    """A worktree on a branch of its own, made for one run."""

    path: str
    branch: str
    target: str | None = None
    """The branch that its work is meant for. None: whatever the project has checked out."""


class ReadOnlyFindings(Model):
    """What changed while a read-only step ran."""

    tracked: list[Change] = []
    untracked: list[str] = []
    head_moved: bool = False
