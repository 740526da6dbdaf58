"""What comes of a command."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from teamrun.domain.checks import CheckResult
from teamrun.domain.landing import SentBack
from teamrun.domain.model import Model
from teamrun.domain.snapshot import Change, ReadOnlyFindings, Snapshot, Worktree


class Result(Model):
    key: str = ""
    """The command's."""
    notes: list[str] = []
    """Remarks for the timeline, and for whoever asked."""
    refused: list[str] = []
    """What the sandbox refused the programs that it ran."""


class Done(Result):
    type: Literal["done"] = "done"


class Failed(Result):
    type: Literal["failed"] = "failed"
    cause: str


class Claimed(Result):
    type: Literal["claimed"] = "claimed"
    workspace: str
    worktree: Worktree | None = None


class Prepared(Result):
    type: Literal["prepared"] = "prepared"
    checkpoint: Snapshot
    before: Snapshot
    """The step's own checkout if it has one, else the checkpoint."""


class Measured(Result):
    type: Literal["measured"] = "measured"
    snapshot: Snapshot | None
    """The workspace as it is now, or None if it is gone."""


class Audited(Result):
    type: Literal["audited"] = "audited"
    snapshot: Snapshot
    changes: list[Change]


class Inspected(Result):
    type: Literal["inspected"] = "inspected"
    findings: ReadOnlyFindings
    patch: str


class Checked(Result):
    type: Literal["checked"] = "checked"
    check: CheckResult
    snapshot: Snapshot
    lines: list[str] = []
    """Of its standard output, if it lists items and has passed."""


class Rewound(Result):
    type: Literal["rewound"] = "rewound"
    discarded: list[Snapshot]
    """Each workspace as it was just before."""


class Concluded(Result):
    type: Literal["concluded"] = "concluded"
    doubt: str = ""
    """How what was committed differs from what the check measured."""
    needs_recheck: bool = False
    """The files changed as they were committed, so nothing was merged yet."""
    sent_back: SentBack | None = None


AnyResult = Done | Failed | Claimed | Prepared | Measured | Audited | Inspected | Checked | Rewound | Concluded
RESULT: TypeAdapter[AnyResult] = TypeAdapter(Annotated[AnyResult, Field(discriminator="type")])
