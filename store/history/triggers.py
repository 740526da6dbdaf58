"""Triggers and their firings. A webhook's are kept for good, since GitHub's signature never expires."""

from datetime import datetime

from sqlalchemy import delete, func, insert, select

from teamrun.domain.backlog.triggers import Firing, FiringOutcome, Trigger
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_triggers, _firings = tables.triggers.c, tables.firings.c


class Triggers:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def listing(self) -> list[Trigger]:
        with self._transaction() as connection:
            found = map(Trigger.model_validate_json, connection.scalars(select(_triggers.body)))
            return sorted(found, key=lambda trigger: trigger.name.casefold())

    def find(self, trigger: str) -> Trigger | None:
        with self._transaction() as connection:
            body = connection.scalar(select(_triggers.body).where(_triggers.id == trigger))
        return Trigger.model_validate_json(body) if body else None

    def save(self, trigger: Trigger) -> None:
        row = {"id": trigger.id, "body": trigger.model_dump_json()}
        with self._transaction() as connection:
            connection.execute(insert(tables.triggers).prefix_with("or replace"), row)

    def delete(self, trigger: str) -> None:
        with self._transaction() as connection:
            connection.execute(delete(tables.triggers).where(_triggers.id == trigger))
            connection.execute(delete(tables.firings).where(_firings.trigger == trigger))

    def record(self, firing: Firing, task: str | None = None) -> None:
        """A pending one keeps its task, so that it starts even if the service dies now."""
        row = firing.model_dump(include={"trigger", "key", "delivery", "outcome"})
        row |= {"at": firing.at.timestamp(), "task": task, "body": firing.model_dump_json()}
        with self._transaction() as connection:
            connection.execute(insert(tables.firings).prefix_with("or replace"), row)

    def forget_before(self, trigger: str, time: datetime) -> None:
        old = (_firings.trigger == trigger, _firings.at < time.timestamp(), _firings.task.is_(None))
        with self._transaction() as connection:
            connection.execute(delete(tables.firings).where(*old))

    def latest(self, trigger: str, limit: int, *outcomes: FiringOutcome) -> list[Firing]:
        wanted = _firings.outcome.in_(outcomes or list(FiringOutcome))
        query = select(_firings.body).where(_firings.trigger == trigger, wanted).order_by(_firings.at.desc())
        with self._transaction() as connection:
            return [Firing.model_validate_json(body) for body in connection.scalars(query.limit(limit))]

    def earlier(self, firing: Firing) -> Firing | None:
        """An earlier firing that has settled the same key or delivery."""
        same = (_firings.key == firing.key, _firings.delivery == (firing.delivery or ""))
        final = _firings.outcome.in_([outcome for outcome in FiringOutcome if outcome.final])
        # One query for each, and in no order: else SQLite walks through all of the trigger's firings by age.
        queries = (select(_firings.body).where(_firings.trigger == firing.trigger, each, final) for each in same)
        with self._transaction() as connection:
            body = next(filter(None, map(connection.scalar, queries)), None)
        return Firing.model_validate_json(body) if body else None

    def taken_since(self, trigger: str, since: datetime) -> int:
        turned_away = [FiringOutcome.IGNORED, FiringOutcome.THROTTLED]
        query = select(func.count()).where(_firings.trigger == trigger, _firings.at > since.timestamp())
        with self._transaction() as connection:
            return connection.execute(query.where(_firings.outcome.not_in(turned_away))).scalar_one()

    def pending(self) -> list[tuple[Firing, str]]:
        query = select(_firings.body, _firings.task).where(_firings.task.is_not(None)).order_by(_firings.at)
        with self._transaction() as connection:
            return [(Firing.model_validate_json(body), task) for body, task in connection.execute(query)]
