"""A history that comes back from a backup."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.view import view
from teamrun.store.history.database import Database
from teamrun.store.history.maintenance import Maintenance
from teamrun.store.history.runs import Runs

_EPOCHS_AHEAD = 1_000_000


def pause_open_runs(history: Path) -> tuple[int, list[str]]:
    """The work may have moved on since, so a person looks first. The later epoch outranks a workflow that lives on."""
    detail = "It was restored from a backup. Its workspace may have moved on since: look before you resume it."
    stall = Stall(reason=Reason.PAUSED, since=datetime.now(UTC), detail=detail)
    with closing(Database(history)) as database:
        runs = Runs(database)
        paused = [run.id for run in runs.open()]
        for run in paused:
            state = runs.state(run).model_copy(update={"paused": stall})
            runs.overrule(state, view(Run(state, stall.since)), _EPOCHS_AHEAD)
        return sum(Maintenance(database).counts().values()), paused
