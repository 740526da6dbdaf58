"""Where a closed run's work is, and what going back would discard."""

from teamrun.domain.checks import CheckResult
from teamrun.domain.model import Model
from teamrun.domain.run.splits import Listed
from teamrun.domain.snapshot import Change, Snapshot


class Landing(Model):
    """The work that a run left on a branch of its own."""

    branch: str
    commit: str
    """The branch's tip when it was last looked at."""
    into: str | None
    """The branch that it was cut from. None: a detached head."""
    merged_into: str | None = None
    """None for as long as it is not merged."""
    deleted: bool = False
    """A person has deleted the branch."""
    note: str = ""
    """Where the work is, and how to merge it."""

    @property
    def waits(self) -> bool:
        return not (self.merged_into or self.deleted)


class SentBack(Model):
    """Work that does not merge goes back to the step that wrote it."""

    step: str
    why: str
    """A sentence for the agent, the timeline and whoever asked."""
    report: str
    """The key of what the agent is told of the other side."""
    check: CheckResult | None = None
    items: dict[str, Listed] = {}
    """For a step that splits, whose items have closed: a new one, which is to mend it."""


class Update(Model):
    """The branch that a run is for, merged into the run's own."""

    key: str
    """Of the Finish that made it."""
    at: float
    """Seconds since the epoch."""
    into: str
    tip: str
    commit: str
    """The merge, in which each conflicted file is the other side's. So no commit holds a marker."""
    tree: str
    """What the worktree gets, markers included."""
    conflicts: list[str]
    baseline: Snapshot
    """The other side, from which the run's work is measured from now on."""
    sent_back: SentBack | None = None
    """None where nobody has to mend anything."""
    is_done: bool = False


class Discards(Model):
    """What a rewind, a restore or an undo would take away."""

    steps: list[str] = []
    """Those whose work is undone, each with its cycle."""
    files: list[Change] = []
    """As the steps changed them: a file that they added is deleted."""
    commits: list[str] = []
    """Those that leave the branch."""
    large: list[str] = []
    """Untracked files that are too large for a checkpoint, and so stay as they are."""
    notes: list[str] = []
