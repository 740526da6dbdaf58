"""The history as a whole: how much it holds, and taking old runs out of it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, func, select

from teamrun.domain.run.state import Status
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_runs = tables.runs.c
_OF_A_RUN = (
    *(tables.states, tables.documents, tables.entries, tables.visits, tables.notes, tables.readers, tables.mail),
    *(tables.run_tallies, tables.step_tallies),
)


class Maintenance:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def counts(self) -> dict[Status, int]:
        with self._transaction() as connection:
            rows = connection.execute(select(_runs.status, func.count()).group_by(_runs.status)).all()
        return dict.fromkeys(Status, 0) | {Status(status): count for status, count in rows}

    def closed_before(self, moment: datetime) -> dict[str, list[str]]:
        """The closed runs by project. The newest is first, so a fork comes before its source."""
        query = select(_runs.created, _runs.project, _runs.id).where(_runs.closed < moment.isoformat())
        found: dict[str, list[str]] = {}
        with self._transaction() as connection:
            for _, project, run in sorted(map(tuple, connection.execute(query)), reverse=True):
                found.setdefault(project, []).append(run)
        return found

    def forks(self, run: str) -> Sequence[str]:
        with self._transaction() as connection:
            return connection.scalars(select(_runs.id).where(_runs.fork_of == run)).all()

    def remove(self, run: str) -> None:
        notices, deliveries = tables.notices.c, tables.deliveries.c
        about_it = notices.run == run
        with self._transaction() as connection:
            for table in _OF_A_RUN:
                connection.execute(delete(table).where(table.c.run == run))
            connection.execute(
                delete(tables.deliveries).where(deliveries.notice.in_(select(notices.id).where(about_it)))
            )
            connection.execute(delete(tables.notices).where(about_it))
            connection.execute(delete(tables.runs).where(_runs.id == run))
