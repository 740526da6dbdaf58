"""A run's news on its way from the workflow to the history.

Records come in series. The first holds the whole state, and each later one only what has changed. That is applied only
to the very record that came before it: after a restart, a workflow task that is done again or a write that failed, it
is refused, and a new series begins.
"""

import uuid
from dataclasses import dataclass

from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.run.commands import Order
from teamrun.domain.run.context import Effects, Entry
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Visit
from teamrun.store.history.changes import Changes, Tracker

LONGEST_SERIES = 100
"""Reading a state back takes all the records of its series."""
OUT_OF_STEP = "out of step"
"""The key of the result that refuses a record."""


class Record(Order):
    """A run's news since its last record."""

    series: str
    number: int
    changes: Changes
    entries: list[Entry] = []
    verdicts: list[Verdict] = []
    visits: list[Visit] = []
    mail: list[tuple[str, str]] = []

    @classmethod
    def void(cls, state: State) -> "Record":
        """For a replay, where the history has the result. Should it have none, this is refused like any other."""
        return cls(run=state.run, epoch=state.epoch, series="", number=1, changes=Changes(parts="{}"))


@dataclass
class LatestRecord:
    """A run as of its last record."""

    state: State
    view: RunView
    stored: tuple[str, int] | None = None
    """That record's series and number, once the database has it."""

    @property
    def run(self) -> str:
        return self.state.run

    def leads_to(self, record: Record) -> bool:
        return self.stored == (record.series, record.number - 1)


class Recorder:
    """Makes the records of a state that is changed in place."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.begin_series()

    def begin_series(self) -> None:
        # Random on purpose, and never in Temporal's history: a task that is done again must not pass for its first try.
        self._series, self._made, self._tracker = uuid.uuid4().hex, 0, Tracker(self._state)

    def record(self, news: Effects) -> Record:
        if self._made == LONGEST_SERIES:
            self.begin_series()
        self._made += 1
        return Record(
            run=self._state.run,
            epoch=self._state.epoch,
            series=self._series,
            number=self._made - 1,
            changes=self._tracker.changes(),
            entries=news.entries,
            verdicts=news.verdicts,
            visits=list(news.visits.values()),
            mail=news.mail,
        )
