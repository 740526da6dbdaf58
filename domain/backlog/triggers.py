"""Triggers, and the record of each time that one fired."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teamrun.domain.backlog.tickets import Assignee, Description
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.model import Model

MAX_TRIGGERS = 200
Event = Annotated[str, Field(pattern=r"^[\w-]{1,60}(\.[\w.-]{1,60})?$")]
Scheme = Literal["github", "standard"]


class TriggerDraft(Assignee):
    name: str = Field(pattern=r"^\w[\w .-]{0,63}$")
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
    run: str | None = None
