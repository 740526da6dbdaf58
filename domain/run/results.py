"""What comes of a command."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from teamrun.domain.candidates import Candidate, Combined, Updated
from teamrun.domain.checks import CheckResult
from teamrun.domain.landing import SentBack
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest, Sighting
from teamrun.domain.run.splits import Listed
from teamrun.domain.run.stalls import Reason
from teamrun.domain.snapshot import Change, ReadOnlyFindings, Snapshot, Worktree
from teamrun.domain.spans import Span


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
    enforced: bool = False
    """The step ran in the sandbox, from which it cannot change the run's files."""


class Checked(Result):
    type: Literal["checked"] = "checked"
    check: CheckResult
    snapshot: Snapshot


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


class Published(Result):
    type: Literal["published"] = "published"
    pull_request: PullRequest | None = None
    """None if the run has changed nothing. One that is no longer open has got nothing."""
    lacks_work: bool = False
    """It is no longer open, and the run has work that it never got."""
    doubt: str = ""
    moved_to: Worktree | None = None
    """A watched run has left the user's checkout."""
    pace: float | None = None
    """For a watch: the setting `watchSeconds`."""


class Held(Result):
    """Nothing is pushed without a person."""

    type: Literal["held"] = "held"
    reason: Reason
    detail: str
    ci_change: str = ""
    """A digest of the change to CI's files, by which it is approved."""


class Unreachable(Result):
    type: Literal["unreachable"] = "unreachable"
    cause: str
    until: datetime | None = None
    """When GitHub's rate limit ends, if that is the cause."""


class Looked(Result):
    type: Literal["looked"] = "looked"
    sighting: Sighting | None = None
    """None if nothing has changed."""
    is_undecided: bool = False
    """GitHub has only begun to work out whether it conflicts, as it does when it is asked after a push."""
    has_all_files: bool = False
    """For a run that is held: it was merged, and the workspace has no other files than it had."""
    pace: float


class TakenUp(Result):
    type: Literal["taken-up"] = "taken-up"
    demand: str = ""
    """Of red jobs and remarks. They are in the store, as a round under the command's key."""
    sent_back: SentBack | None = None
    """With a conflict."""
    changed_files: bool = False


class CallOpened(Result):
    type: Literal["call-opened"] = "call-opened"
    inputs: dict[str, str] = {}
    items: dict[str, Listed] = {}


class ItemCut(Result):
    type: Literal["item-cut"] = "item-cut"
    files: Snapshot
    base: str
    inputs: dict[str, str] = {}


class ItemSaved(Result):
    type: Literal["item-saved"] = "item-saved"
    candidate: Candidate


class ItemUpdated(Result):
    type: Literal["item-updated"] = "item-updated"
    updated: Updated


class ItemClosed(Result):
    type: Literal["item-closed"] = "item-closed"
    work: Candidate | None
    """None if it changed nothing."""


class ItemsCombined(Result):
    type: Literal["combined"] = "combined"
    combined: Combined


class Verified(Result):
    type: Literal["verified"] = "verified"
    check: CheckResult


class Landed(Result):
    type: Literal["landed"] = "landed"
    span: Span | None
    """None if the workspace has changed since the merge, and nothing was written."""


class SummedUp(Result):
    type: Literal["summed-up"] = "summed-up"
    report: str


OfItems = CallOpened | ItemCut | ItemSaved | ItemUpdated | ItemClosed | ItemsCombined | Verified | Landed | SummedUp
OfGitHub = Published | Held | Unreachable | Looked | TakenUp
OfSteps = Claimed | Prepared | Measured | Audited | Inspected | Checked | Rewound | Concluded
AnyResult = Done | Failed | OfSteps | OfItems | OfGitHub
RESULT: TypeAdapter[AnyResult] = TypeAdapter(Annotated[AnyResult, Field(discriminator="type")])
