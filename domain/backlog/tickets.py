"""Tickets, and working a column of them through."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from teamrun.domain.backlog.sources import Source
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.model import Model
from teamrun.domain.text import one_line

MAX_TICKETS = 5000
"""The most tickets in one project."""
MAX_PARALLEL = 50
MAX_WAITS = 200
TITLE_LENGTH = 500
DESCRIPTION_LENGTH = 100_000


def _filled_line(text: str) -> str:
    if not (line := one_line(text)):
        raise ValueError("must not be blank")
    return line


Title = Annotated[str, Field(max_length=TITLE_LENGTH), AfterValidator(_filled_line)]
Description = Annotated[str, Field(max_length=DESCRIPTION_LENGTH)]
Reference = Annotated[str, Field(min_length=1, max_length=4096)]
TicketId = Annotated[
    str, Field(max_length=20, coerce_numbers_to_str=True), AfterValidator(lambda text: text.removeprefix("#"))
]
TicketIds = Annotated[
    list[TicketId], Field(max_length=MAX_TICKETS), AfterValidator(lambda ids: list(dict.fromkeys(ids)))
]
Waits = Annotated[TicketIds, Field(max_length=MAX_WAITS)]


class Column(StrEnum):
    BACKLOG = "backlog"
    TODO = "todo"
    DOING = "doing"
    REVIEW = "review"
    """Its run is finished, and the work is not merged."""
    DONE = "done"


class Assignee(Model):
    """Who does the work."""

    team: Reference | None = None
    """A team's name or path."""
    agent: Reference | None = None
    """Instead of a team: a saved agent, or the name of a provider."""

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if self.team and self.agent:
            raise ValueError("name a team or an agent, not both")
        return self

    @property
    def assignee(self) -> "Assignee | None":
        return Assignee(team=self.team, agent=self.agent) if self.team or self.agent else None


class TicketDraft(Assignee):
    title: Title
    description: Description = ""
    inputs: GivenInputs = {}
    """Values for the inputs of its team."""
    column: Column = Column.TODO
    worktree: bool = False
    """Whether the ticket's runs share a worktree of its own, which keeps their work from one run to the next."""
    watch: bool = False
    """Whether its runs open a pull request, and watch that until it is merged."""
    source: Source | None = None
    """The issue or card that it was made from."""
    waits_for: Waits = []
    """The ids of tickets that must be done before it starts."""


class Addition(NamedTuple):
    key: str
    """Under which it is added once."""
    draft: TicketDraft
    waits_for: Sequence[str] = ()
    """The keys of others that are added with it."""


class TicketChange(Assignee):
    """What is left out stays. Giving `team` or `agent`, even as null, replaces both."""

    title: Title | None = None
    description: Description | None = None
    inputs: GivenInputs | None = None
    """Replaces them all."""
    column: Column | None = None
    worktree: bool | None = None
    watch: bool | None = None
    waits_for: Waits | None = None
    """Replaces them all."""


class Move(Model):
    tickets: TicketIds = Field(min_length=1)
    """In the order that they are to have."""
    column: Column | None = None
    """Left out: that of `before` or `after`, or else each stays in its own."""
    before: TicketId | None = None
    after: TicketId | None = None
    first: bool = False
    """With none of `before`, `after` and `first`, they go last."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.before, self.after, self.first))) > 1:
            raise ValueError("give only one of before, after and first")
        if {self.before, self.after} & set(self.tickets):
            raise ValueError("a ticket cannot go before or after itself")
        return self

    def applied_to(self, order: Sequence[str]) -> list[str]:
        moved = set(self.tickets)
        rest = [ticket for ticket in order if ticket not in moved]
        neighbour = self.before or self.after
        place = rest.index(neighbour) + bool(self.after) if neighbour else 0 if self.first else len(rest)
        return [*rest[:place], *self.tickets, *rest[place:]]


class Ticket(TicketDraft):
    id: str
    project: str
    created_at: datetime
    worktree_name: str
    """Of the folder and the branch, once a run has needed them."""
    problem: str | None = None
    """Why the last batch could not start it. Changing, moving or starting the ticket clears this."""

    @property
    def task(self) -> str:
        return f"{self.title}\n\n{self.description}".strip()


class BatchOptions(Assignee):
    """`team` or `agent` takes the tickets that have none."""

    column: Column = Column.TODO
    tickets: TicketIds = []
    """Only these, in whichever columns they are."""
    parallel: int = Field(default=1, ge=1, le=MAX_PARALLEL)
    finish: bool = False
    """Finish each run that reaches an end."""
    merge: bool = False
    """Finish each, and merge its work."""
    watch: bool = False
    """Have each open a pull request, and watch that until it is merged."""


class BatchItem(Model):
    ticket: str
    column: Column | None = None
    """Where it was when the batch began, if not in the batch's column."""
    run: str | None = None
    problem: str | None = None
    """Why it was not started, or not finished."""

    @property
    def queued(self) -> bool:
        return not (self.run or self.problem)


class Batch(BatchOptions):
    """The tickets that a column held at one moment, each to be started once."""

    id: str
    project: str
    items: list[BatchItem]
    stopped: bool = False
    """It starts no more, and still finishes its runs if it was to."""
    over: bool = False

    @property
    def queued(self) -> dict[str, BatchItem]:
        return {item.ticket: item for item in self.items if item.queued}

    def will_finish(self, item: BatchItem) -> bool:
        return (self.finish or self.merge) and not item.problem
