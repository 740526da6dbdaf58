"""What a run knows of the time that it has worked, and of the logins that it must wait for."""

from datetime import datetime, timedelta

from teamrun.domain.model import Model
from teamrun.domain.team import Node

ONE_SPELL = timedelta(minutes=5)
"""A limit that is met again this soon after its wait is the same limit."""
SHORTEST_SLEEP_SECONDS = 30


class Stretch(Model):
    """Time at work in which a run heard nothing."""

    until: datetime
    seconds: float
    steps: list[str]


class Stopwatch(Model):
    read_at: datetime | None = None
    at_work: list[str] = []
    """The steps that have been at work since then."""
    seconds: float = 0
    by_step: dict[str, float] = {}
    quiet: Stretch | None = None
    """The last that was long enough to hold a sleep of the machine, which is learnt of only afterwards."""

    def add(self, seconds: float, steps: list[str]) -> None:
        self.seconds += seconds
        for step in steps:
            self.by_step[step] = self.by_step.get(step, 0) + seconds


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
