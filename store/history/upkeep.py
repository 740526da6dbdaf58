"""The history as a whole: how much it holds, and taking old runs out of it."""

from datetime import datetime

from sqlalchemy import delete, func, select

from teamrun.domain.run.state import Status
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_runs, _entries = tables.runs.c, tables.entries.c
_OF_A_RUN = (tables.documents, tables.entries, tables.visits, tables.notes, tables.readers, tables.mail)


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def counts(self) -> dict[Status, int]:
        with self._transaction() as connection:
            rows = connection.execute(select(_runs.status, func.count()).group_by(_runs.status)).all()
        return dict.fromkeys(Status, 0) | {Status(status): count for status, count in rows}

    def closed_before(self, moment: datetime) -> list[str]:
        """Newest first, so a fork comes before its source."""
        last = select(func.json_extract(_entries.body, "$.at")).where(_entries.run == _runs.id)
        ended = func.coalesce(last.order_by(_entries.id.desc()).limit(1).scalar_subquery(), _runs.created)
        with self._transaction() as connection:
            rows = connection.execute(select(_runs.id, _runs.status, ended).order_by(_runs.created.desc()))
            return [run for run, status, at in rows if Status(status).closed and datetime.fromisoformat(at) < moment]

    def forks(self) -> dict[str, list[str]]:
        """By the run that they were forked from."""
        kind, source = (func.json_extract(_runs.card, f"$.triggeredBy.{name}") for name in ("kind", "run"))
        found: dict[str, list[str]] = {}
        with self._transaction() as connection:
            for fork, parent in connection.execute(select(_runs.id, source).where(kind == "fork")):
                found.setdefault(parent, []).append(fork)
        return found

    def remove(self, run: str) -> None:
        notices, deliveries = tables.notices.c, tables.deliveries.c
        about_it = func.json_extract(notices.body, "$.run") == run
        with self._transaction() as connection:
            for table in _OF_A_RUN:
                connection.execute(delete(table).where(table.c.run == run))
            connection.execute(
                delete(tables.deliveries).where(deliveries.notice.in_(select(notices.id).where(about_it)))
            )
            connection.execute(delete(tables.notices).where(about_it))
            connection.execute(delete(tables.runs).where(_runs.id == run))
