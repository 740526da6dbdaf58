"""The time that a run has worked."""

from datetime import datetime

from teamrun.domain.model import Model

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
