"""What can happen to a run."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from teamrun.domain.allowances import MAX_OFFERS, Allowances, Name
from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.flags import Flags
from teamrun.domain.model import Model
from teamrun.domain.report import MAX_ITEMS
from teamrun.domain.run.logins import Limit
from teamrun.domain.run.results import AnyResult
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.splits import Listed
from teamrun.domain.run.stalls import Reason
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import Team
from teamrun.domain.team_parts import MAX_ADDRESS, Budget, Check
from teamrun.domain.usage import Usage

MAX_ANSWER = 20_000
MAX_ADDED_CYCLES = 100_000
GivenFlags = Annotated[Flags, Field(max_length=MAX_ITEMS)]


class Journalled(Model):
    seq: int = 0
    """Its number in the host's journal, by which it is applied once. Zero from anywhere else."""


class ConsoleEvent(Journalled):
    agent: str
    generation: int
    output: str = ""


class StateChanged(ConsoleEvent):
    type: Literal["state"] = "state"
    state: ConsoleState
    reason: Reason | None = None
    """Which dialog, or which error."""
    resets_at: datetime | None = None
    """When the CLI says that its usage limit ends."""
    of_one_model: bool = False
    """Whether that limit leaves the login's other models free."""
    attended: bool = False


class Hooked(ConsoleEvent):
    type: Literal["hook"] = "hook"
    confirms: str | None = None
    state: ConsoleState = ConsoleState.WORKING
    conversation: str | None = None
    forgot: bool = False
    """The conversation may no longer hold its earlier texts."""
    may_have_written: bool = False
    denied: str | None = None


class Refused(ConsoleEvent):
    type: Literal["refused"] = "refused"
    names: list[Name] = Field(max_length=MAX_OFFERS)


class Ended(ConsoleEvent):
    type: Literal["ended"] = "ended"
    ending: Ending
    exit_code: int | None = None
    reason: Reason | None = None
    """Why the CLI exited, where its last words say."""
    attended: bool = False
    wait_for_word: bool = False
    """The user's settings say not to resume after a restart."""


class Alarm(ConsoleEvent):
    type: Literal["not-ready", "unconfirmed", "held", "silent", "moving", "overrun"]
    key: str | None = None
    reason: Reason | None = None
    """What keeps a CLI from becoming ready or confirming a text: a dialog, or missing team tools."""
    attended: bool = False


class Request(Model):
    id: str = Field(default="", max_length=200)
    """Applied once for each id, and the name of its verdict."""


class Completion(Request, Journalled):
    type: Literal["completion"] = "completion"
    agent: str | None = None
    step: str | None = None
    """From outside, in place of an agent. It may be left out while one step works."""
    feature_summary: str = Field(min_length=1, max_length=1500)
    flags: GivenFlags = {}
    failed: bool = False
    risks: list[str] = []
    report: str | None = None
    """The whole report's id in the store, which is its digest."""
    writing: str = Field(default="", max_length=100)
    """A digest of its details, and of the notes that the agent has posted."""
    snapshot: Snapshot | None = None
    measured_at: datetime | None = None
    workspace: str | None = None
    """The worktree that the work moved to."""


class Message(Request, Journalled):
    type: Literal["message"] = "message"
    agent: str
    to: list[str]
    expects_reply: bool
    digest: str
    """Of its text, which is in the store under its id."""


class Unheard(Journalled):
    """An agent was told only that its call was recorded."""

    type: Literal["unheard"] = "unheard"
    agent: str
    call: str


class Answer(Request):
    type: Literal["answer"] = "answer"
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ANSWER)]
    question: str | None = None
    flags: GivenFlags = {}
    back: bool = False
    """Return the answer to the step that asked. An agent's question gets that unasked."""
    onward: bool = False
    """Send it along the route instead, as an answer with flags is."""


class AddCycles(Request):
    type: Literal["add-cycles"] = "add-cycles"
    count: int = Field(ge=1, le=MAX_ADDED_CYCLES)


class RaiseBudget(Request):
    type: Literal["budget"] = "budget"
    budget: Budget
    """New totals. What is left out stays as it is."""


class Spent(Model):
    """The run's ledger has passed its budget."""

    type: Literal["spent"] = "spent"
    usage: Usage


class Limited(Model):
    """Another run has met a login's usage limit, or a person has ended the wait for it."""

    type: Literal["limited"] = "limited"
    login: str
    limit: Limit


class Slept(Model):
    """The machine has woken up."""

    type: Literal["slept"] = "slept"
    since: datetime
    seconds: float


class Tick(Model):
    """The moment that the run asked to be woken at has come."""


class Action(StrEnum):
    HANDOFF = "handoff"
    TELL = "tell"
    LOOP_BACK = "loop-back"
    PAUSE = "pause"
    RESUME = "resume"
    FINISH = "finish"
    CANCEL = "cancel"
    CLOSE_CONSOLES = "close-consoles"
    OPEN_CONSOLE = "open-console"
    RECHECK = "recheck"
    RESTORE = "restore"
    APPLY_EDIT = "apply-edit"
    REWIND = "rewind"
    ALLOW = "allow"
    WATCH = "watch"
    UNWATCH = "unwatch"
    RETRY_ITEM = "retry-item"
    DROP_ITEM = "drop-item"
    TAKE_ITEM = "take-item"
    ADD_ITEMS = "add-items"
    SET_ITEMS = "set-items"


def _one_word(name: str) -> str:
    if " " in name or not name.isprintable():
        raise ValueError("is no branch name, which has no spaces or control characters")
    return name


BranchName = Annotated[str, Field(min_length=1, max_length=250), AfterValidator(_one_word)]


class ControlOptions(Request):
    step: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """Inside a called team, an address such as `build/ITEM/dev`. For an item's control, `build/ITEM`."""
    to: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """For a hand-off: the step at the other end of the connection to take. For a tell: whom it is for."""
    agent: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """Whose console to open."""
    flags: GivenFlags = {}
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ANSWER)] = ""
    """For going back: the reason, which every later step is told."""
    anyway: bool = False
    """For Finish: let the work of a failed run land all the same."""
    confirmed: bool = False
    """For a loop back to a step that never ran."""
    only_at_end: bool = False
    """For Finish: refuse a run that is blocked or has no route, which a person may otherwise finish."""
    once_ended: bool = False
    """For Finish: not now, but when the run reaches an end."""
    merge: bool = False
    """For Finish: land the work too, as the setting `autoCommit` does."""
    into: BranchName | None = None
    """For Finish with `merge`: a branch other than the one that the run was cut from."""


class Control(ControlOptions):
    type: Literal["control"] = "control"
    action: Action
    attached: str | None = None
    """For a tell: the key of its line comments and quotes."""
    by_person: bool = True
    """For a tell. One of teamrun's own brings no cycle."""
    team: Team | None = None
    revision: int | None = None
    checkpoint: Checkpoint | None = None
    project_check: Check | None = None
    inputs: dict[str, str] = {}
    items: dict[str, Listed] | None = None
    """To add, or in place of a list. Their words are in the store."""
    changed_settings: list[str] = []
    """The keys that an edit brings along."""
    allowances: Allowances | None = None
    """All the answers that now hold for the run."""


class Garbled(Model):
    """A signal from someone who holds the key, which could not be read."""

    type: Literal["garbled"] = "garbled"
    signal: str
    problem: str


class Recording(Model):
    """The run's history could not be written, or could again."""

    failure: str | None


class Began(Model):
    """An execution of the workflow has begun."""

    after_reset: bool = False


Asked = Completion | Answer | AddCycles | RaiseBudget | Control
Metered = Spent | Limited | Slept
HostEvent = StateChanged | Hooked | Refused | Ended | Alarm | Completion | Message | Unheard
FromHost = Annotated[HostEvent, Field(discriminator="type")]
Event = HostEvent | Asked | Metered | AnyResult | Tick | Garbled | Recording | Began
