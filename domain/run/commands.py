"""What the machine asks to be done. Each command may be carried out twice, and comes back as one of `results`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from teamrun.domain.candidates import Candidate, Combined
from teamrun.domain.model import Model
from teamrun.domain.run.agents.agent import Delivery, Known, Profile
from teamrun.domain.run.scopes import Undone
from teamrun.domain.run.splits import Clash, Listed
from teamrun.domain.run.visit import Handoff, ResultReference
from teamrun.domain.snapshot import Snapshot, Worktree
from teamrun.domain.team_parts import Check


class Command(Model):
    run: str = ""
    key: str = ""
    visit: int | None = None
    request: str | None = None
    """The request that gets its verdict when this is done."""


class Claim(Command):
    """Settle where the run works."""

    do: Literal["claim"] = "claim"


class Stop(Command):
    """End consoles and commands, and wait until they are gone."""

    do: Literal["stop"] = "stop"
    consoles: dict[str, int] = {}
    commands: list[str] = []
    checkouts: list[str] = []
    """The steps whose own checkouts go with the consoles."""


class Prepare(Command):
    """Set up the workspace, take a checkpoint and, for a step that works apart, make its place ready."""

    do: Literal["prepare"] = "prepare"
    step: str
    workspace: str
    own_checkout: bool
    set_up: bool
    """The workspace is a new worktree."""
    remake: Stop | None = None
    """The step before has removed the run's worktree. These consoles were in it, and end before it is made again."""
    revision: int = 0
    earlier: list[ResultReference] = []
    """For a step with a kept worktree, whose branch may be named after them."""


class Measure(Command):
    do: Literal["measure"] = "measure"
    root: str


class Audit(Command):
    """Find what changed after a completion."""

    do: Literal["audit"] = "audit"
    since: Snapshot


class Inspect(Command):
    do: Literal["inspect"] = "inspect"
    before: Snapshot
    after: Snapshot


class Restore(Command):
    do: Literal["restore"] = "restore"
    before: Snapshot
    after: Snapshot


class RunCheck(Command):
    do: Literal["check"] = "check"
    step: str
    revision: int
    cycle: int
    root: str
    check: Check
    lists: bool = False
    """The lines of its standard output are wanted."""


class CheckBaseline(Command):
    """Run a check again, on the files that the run began with."""

    do: Literal["check-baseline"] = "check-baseline"
    check: RunCheck
    baseline: Snapshot


class Rewind(Command):
    do: Literal["rewind"] = "rewind"
    files: list[Snapshot]
    """One for each workspace that goes back."""
    undone: Undone
    """The kept worktrees of these visits go back too."""
    stop: Stop
    purpose: str = ""
    """Opens its verdict, where the person asked for something that a rewind only serves."""


class Conclude(Command):
    """What Finish does while the consoles are still open: compare, commit, merge."""

    do: Literal["conclude"] = "conclude"
    workspace: str
    worktree: Worktree | None
    baseline: Snapshot
    passed_tree: str | None
    may_land: bool = True
    """False: the work has failed, and goes no further than the run's own branch."""
    merge: bool = False
    into: str | None = None
    anyway: bool = False
    rechecked: bool = False


class Publish(Command):
    """Push the run's work, and open a draft pull request."""

    do: Literal["publish"] = "publish"
    workspace: str
    approved_ci: str = ""
    watches: bool = False
    anyway: bool = False
    rechecked: bool = False


class Look(Command):
    """See how the run's pull request stands."""

    do: Literal["look"] = "look"
    rounds: list[str]
    """What these took to the team is no news."""
    unless: str
    """The mark of the last sighting, if that holds for as long as the mark does."""
    is_held: bool = False
    """The run waits for a person, so all that matters is whether the pull request is still open."""


class TakeUp(Command):
    """Gather a pull request's news for the team, and bring the worktree up to date with it."""

    do: Literal["take-up"] = "take-up"
    workspace: str
    rounds: list[str]


class Reply(Command):
    """Post the team's answers to the remarks of these rounds."""

    do: Literal["reply"] = "reply"
    rounds: list[str]
    has_passed: bool


class Release(Command):
    do: Literal["release"] = "release"
    workspace: str | None
    worktree: Worktree | None
    is_faulty: bool = False
    """The run has failed or was cancelled."""
    open_items: dict[str, tuple[str, str]] = {}
    """By address: the item's worktree, and the tree from which its work is measured."""


class OpenCall(Command):
    """Settle what a team step's team is given: its inputs, or its list of items."""

    do: Literal["open-call"] = "open-call"
    step: str
    revision: int
    source: ResultReference | None
    """Of the step that lists the items."""


class CutItem(Command):
    """Make an item's worktree, and set it up."""

    do: Literal["cut-item"] = "cut-item"
    step: str
    revision: int
    item: str
    listing: str
    checkout: str
    workspace: str
    """The run's. It is looked at anew, since a person may have changed it while the item waited."""
    saved: tuple[str, str] | None
    """Its earlier work, which the worktree is to hold."""


class SaveItem(Command):
    """End an item's consoles, and take its work as a candidate."""

    do: Literal["save-item"] = "save-item"
    root: str
    base: str
    conflicted: list[str]
    stop: Stop


class UpdateItem(Command):
    """Merge newer files into an item's worktree."""

    do: Literal["update-item"] = "update-item"
    root: str
    candidate: Candidate
    onto: Snapshot


class CloseItem(Command):
    """End an item's consoles, save its work and remove its worktree."""

    do: Literal["close-item"] = "close-item"
    step: str
    split: int
    item: str
    checkout: str
    root: str | None
    base: str | None
    candidate: Candidate | None
    """Its work, if that is saved already."""
    is_merged: bool
    checkouts: list[str]
    """Its steps that have one of their own."""
    stop: Stop


class Combine(Command):
    do: Literal["combine"] = "combine"
    workspace: str
    candidates: dict[str, Candidate]


class Verify(Command):
    """Check merged files in a checkout of the merge queue's."""

    do: Literal["verify"] = "verify"
    check: RunCheck
    checkout: str
    files: Snapshot
    subject: str


class Land(Command):
    """Write merged files into the workspace."""

    do: Literal["land"] = "land"
    step: str
    scope: str
    split: int
    items: list[str]
    combined: Combined
    journal: str
    """The same for each try, so that one finishes what another began."""
    insist: bool


class SumUp(Command):
    """Write a team step's report from those of its items."""

    do: Literal["sum-up"] = "sum-up"
    step: str
    checkout: str
    """The merge queue's, which is removed."""
    summary: str
    items: dict[str, Listed]
    judgement: str | None


class ConsoleCommand(Command):
    agent: str
    generation: int


class Open(ConsoleCommand):
    do: Literal["open"] = "open"
    step: str
    revision: int
    profile: Profile
    conversation: str | None
    spare: bool
    begins: bool = False
    """Whether it is the first console of its run or item."""


class ItemFacts(Model):
    step: str
    base: str
    clash: Clash | None


class Attempt(Model):
    """An item that a judge may pick."""

    FLAG: ClassVar[str] = "winner"

    id: str
    base: str
    tree: str
    reports: list[str]
    checks: list[str]


class Assignment(Model):
    """What an agent must be told of its visit."""

    step: str
    revision: int
    cycle: int
    max_cycles: int
    incoming: Handoff
    baseline: Snapshot
    before: Snapshot
    flags: dict[str, list[str]]
    """The flags that are the agent's to report, each with the values that connections test."""
    writers_beside: list[str]
    item: ItemFacts | None = None
    attempts: list[Attempt] = []
    earlier: list[ResultReference] = []
    known: Known | None = None
    """Only for a brief that is to hold nothing but what is new."""
    changes_role: bool = False
    """Its conversation has played other steps too."""


class Deliver(ConsoleCommand):
    do: Literal["deliver"] = "deliver"
    provider: str
    step: str
    revision: int
    attempt: int
    delivery: Delivery
    blank: bool
    assignment: Assignment | None
    last_said: int = 0


class Withdraw(ConsoleCommand):
    do: Literal["withdraw"] = "withdraw"
    delivery: str


class Interrupt(ConsoleCommand):
    do: Literal["interrupt"] = "interrupt"


class Widen(ConsoleCommand):
    """Let a running console reach the hosts and ports that are now allowed."""

    do: Literal["widen"] = "widen"
    cwd: str
    wanted: list[str]
    """What its agent was refused, and is then told of."""


AnyCommand = Annotated[
    Claim
    | Prepare
    | Measure
    | Audit
    | Inspect
    | Restore
    | RunCheck
    | CheckBaseline
    | Stop
    | Rewind
    | Conclude
    | Publish
    | Look
    | TakeUp
    | Reply
    | Release
    | OpenCall
    | CutItem
    | SaveItem
    | UpdateItem
    | CloseItem
    | Combine
    | Verify
    | Land
    | SumUp
    | Open
    | Deliver
    | Withdraw
    | Interrupt
    | Widen,
    Field(discriminator="do"),
]
