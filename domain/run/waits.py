"""What a run knows of the time that it has worked, and of the logins that it must wait for."""

from datetime import datetime, timedelta

from teamrun.domain.model import Model
from teamrun.domain.team import Node

ONE_SPELL = timedelta(minutes=5)
"""A limit that is met again this soon after its wait is the same limit."""


class Stopwatch(Model):
    read_at: datetime | None = None
    at_work: list[str] = []
    """The steps that have been at work since then."""
    seconds: float = 0
    by_step: dict[str, float] = {}


class Limit(Model):
    """A login's usage limit. Of two accounts of it, the one learnt later holds."""

    since: datetime
    learnt: datetime
    until: datetime
    words: str = ""
    """The CLI's own."""

    def following(self, earlier: "Limit | None") -> "Limit":
        if earlier and self.learnt <= earlier.until + ONE_SPELL:
            return self.model_copy(update={"since": min(self.since, earlier.since)})
        return self


def login_of(step: Node) -> str:
    return f"{step.provider} ({step.account})" if step.account else step.provider or ""
