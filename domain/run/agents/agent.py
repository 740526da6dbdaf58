"""One conversation of one CLI, and the texts on their way to it."""

from enum import StrEnum

from teamrun.domain.console import ConsoleState
from teamrun.domain.model import Model
from teamrun.domain.run.stalls import Stall
from teamrun.domain.team import AgentStep


class Profile(Model):
    """All that a CLI is launched with. A change to it takes a relaunch."""

    provider: str
    account: str | None
    effort: str | None
    model: str | None
    read_only: bool
    browser: bool
    env: dict[str, str]
    """Digests, not values."""
    cwd: str

    @classmethod
    def of(cls, step: AgentStep, cwd: str) -> "Profile":
        return cls(
            provider=step.provider or "",
            account=step.account,
            effort=step.effort,
            model=step.model,
            read_only=step.read_only,
            browser=step.verify_in_browser,
            env=step.env,
            cwd=cwd,
        )

    def can_continue_as(self, step: AgentStep) -> bool:
        return (self.provider, self.account, self.effort) == (step.provider, step.account, step.effort)


class Purpose(StrEnum):
    BRIEF = "brief"
    REOPEN = "reopen"
    """The step is the agent's again, with a word from a person."""
    TELL = "tell"
    """Something has been asked of the step under way."""
    CARRY_ON = "carry-on"
    NUDGE = "nudge"
    MESSAGE = "message"
    REMINDER = "reminder"
    NOTICE = "notice"
    COMPACT = "compact"


class Delivery(Model):
    key: str
    purpose: Purpose
    visit: int | None = None
    """The text is withdrawn if this visit stops working first."""
    text: str = ""
    """A message's id in the store; otherwise a few words for the text."""
    said: tuple[int, int] | None = None
    """It holds all that was said after the one entry of the timeline, up to the other. Set when it is first sent."""
    is_short: bool = False
    """A brief that holds only what is new."""
    was_held: bool = False
    """A visit's first brief, which had to wait for a usage limit to end."""


class Conversation(Model):
    id: str
    provider: str
    account: str | None


class Known(Model):
    """What a conversation holds of a step that it has played, and a later brief need not repeat."""

    revision: int
    heard: int
    tree: str
    """The files as it last saw them."""
    root: str = ""
    report: str | None = None


class Turn(Model):
    """An agent's work from one text to the next. A carry-on begins none."""

    began_by: Delivery
    cut_short: bool = False
    """Whether the CLI died, perhaps before it had saved that text."""
    sent: list[str] = []
    """The last messages that the agent sent. It sends one again when the answer to its call is lost."""


class Verdict(Model):
    id: str
    accepted: bool
    message: str
    ends_turn: bool = False
    """The agent that asked has nothing left to do in its turn."""


class Agent(Model):
    id: str
    step: AgentStep
    """The step that it plays now, played last, or is to play."""
    revision: int
    profile: Profile
    launched: Profile | None = None
    outdated: bool = False
    """What the sandbox lets through has changed since its launch."""
    generation: int = 0
    console: ConsoleState = ConsoleState.CLOSED
    ready: bool = False
    """This launch has been free at least once."""
    conversation: str | None = None
    blank: bool = True
    """Whether the conversation is new, or cannot be restored: the next text must say everything."""
    queue: list[Delivery] = []
    sent: bool = False
    """The host has the first text of the queue."""
    tries: int = 0
    briefed: int | None = None
    """The visit whose brief it confirmed last. Its completions belong to that visit."""
    known: dict[str, Known] = {}
    """By step."""
    turn: Turn | None = None
    last_completion: tuple[str, Verdict] | None = None
    """Digest and verdict, so that a retry is answered as the first call was."""
    stall: Stall | None = None
    given_up: bool = False
    """Nothing more is tried until it moves or a person resumes."""
    errors: int = 0
    """Turns in a row that its model's API has failed."""
    retry: Stall | None = None
    failed_starts: int = 0
    crashes: int = 0
    attended: bool = False
    winding_down: bool = False
    """Whether the agent's step is over, and the run needs nothing more of the turn under way."""
    overrun: bool = False
    wrote_late: int | None = None
    """The visit after whose completion it used a tool that can write."""
    heard_from: dict[str, str] = {}
    """Who has written to it, and may be answered: agents by role."""
    awaits: dict[str, int] = {}
    """The teammates that owe it a reply, each with the reminders sent."""

    @property
    def in_turn(self) -> bool:
        return self.ready and self.console in {ConsoleState.WORKING, ConsoleState.BLOCKED}

    @property
    def at_rest(self) -> bool:
        """Whether the agent will do nothing more unless it is told to."""
        quiet = self.console in {ConsoleState.IDLE, ConsoleState.CLOSED} or not self.ready
        return quiet and not self.queue
