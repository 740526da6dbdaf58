"""Triggers, and the record of each time that one fired."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from teamrun.domain.backlog.tickets import Assignee, Description
from teamrun.domain.errors import BadInputError
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.model import Model, explain_errors, matching

MAX_TRIGGERS = 200


Name = Annotated[str, matching(r"\w[\w .-]{0,63}", "must be up to 64 letters, digits, spaces, dots and dashes")]
Event = Annotated[str, matching(r"[\w-]{1,60}(\.[\w.-]{1,60})?", "must be like issues or issues.opened")]
Scheme = Literal["github", "standard"]


class TriggerDraft(Assignee):
    name: Name
    task: Description = ""
    inputs: GivenInputs = {}
    """Values for the inputs of its team."""
    cron: str | None = Field(default=None, max_length=200)
    timezone: str | None = Field(default=None, max_length=100)
    """The time zone of `cron`. Left out: this machine's."""
    catch_up: bool = True
    """Run once for all the times missed while the machine slept or teamrun was stopped."""
    webhook: Scheme | None = None
    """Instead of `cron`: how deliveries are signed."""
    events: list[Event] = Field(default=[], max_length=50)
    """The webhook's events that start a run, as `issues` or `issues.opened`. Left out: all."""
    worktree: bool = False
    per_minute: int = Field(default=5, ge=1, le=600)
    """Deliveries that may start a run in any one minute."""
    max_open: int = Field(default=10, ge=1, le=1000)
    """The trigger starts nothing while so many of its runs are neither finished nor cancelled."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.assignee:
            raise ValueError("name a team or an agent")
        if bool(self.cron) == bool(self.webhook):
            raise ValueError("give either cron or webhook")
        if (self.cron and self.events) or (self.webhook and self.timezone):
            raise ValueError("events belong to a webhook, and a timezone to cron")
        return self


class TriggerChange(Assignee):
    """What is left out stays. Giving `team` or `agent` replaces both. The limits are those of a new trigger."""

    name: str | None = None
    task: Description | None = None
    inputs: GivenInputs | None = None
    cron: str | None = None
    timezone: str | None = None
    catch_up: bool | None = None
    events: list[str] | None = None
    worktree: bool | None = None
    per_minute: int | None = None
    max_open: int | None = None

    def applied_to(self, trigger: TriggerDraft) -> TriggerDraft:
        kept = {name: getattr(trigger, name) for name in TriggerDraft.model_fields}
        changes = {name: value for name, value in self if value is not None}
        try:
            return TriggerDraft(**kept | (dict(self.assignee) if self.assignee else {}) | changes)
        except ValidationError as error:
            raise BadInputError(explain_errors(error.errors())) from None


class Trigger(TriggerDraft):
    id: str
    project: str
    paused: bool = False
    next_at: datetime | None = None
    secret_version: int = 1
    """The secret is derived from this and the home's key, and is stored nowhere."""


class FiringOutcome(StrEnum):
    PENDING = "pending"
    STARTED = "started"
    IGNORED = "ignored"
    """The delivery is none of the trigger's events."""
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    THROTTLED = "throttled"
    BLOCKED = "blocked"
    """A quota rule blocked the firing."""
    FAILED = "failed"

    @property
    def final(self) -> bool:
        """Whether the outcome is final. After any other, the same delivery may be tried again."""
        return self in {FiringOutcome.PENDING, FiringOutcome.STARTED, FiringOutcome.IGNORED}


class Firing(Model):
    trigger: str
    key: str
    """What it fires once for: a time, or the signed part of a delivery."""
    delivery: str | None = None
    """The sender's id for it."""
    at: datetime
    outcome: FiringOutcome = FiringOutcome.PENDING
    detail: str = ""
    subject: str = ""
    """What a delivery is about, as the sender words it."""
    run: str | None = None
