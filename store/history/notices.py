"""Notices, and what is still owed to each receiver."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from teamrun.domain.notices import Notice
from teamrun.store.history import tables
from teamrun.store.history.database import Database

RETRY_SECONDS = (2, 30, 300, 1800)
"""The waits between a delivery's tries."""
_notices, _deliveries = tables.notices.c, tables.deliveries.c


class NumberedNotice(Notice):
    id: int


class FeedItem(NumberedNotice):
    read: bool
    delivered: int
    """How many receivers took the notice."""
    failures: list[str]
    """Why the other receivers have not."""


def _numbered(number: int, body: str) -> NumberedNotice:
    return NumberedNotice(id=number, **dict(Notice.model_validate_json(body)))


class Notices:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def has(self, key: str) -> bool:
        with self._transaction() as connection:
            return connection.scalar(select(_notices.id).where(_notices.key == key)) is not None

    def add(self, key: str, notice: Notice, receivers: Collection[str]) -> int:
        """The notice and its deliveries are one write, so that a crash loses none and repeats none."""
        with self._transaction() as connection:
            row = insert(tables.notices).values(key=key, run=notice.run, body=notice.model_dump_json())
            number: int = connection.execute(row.returning(_notices.id)).scalar_one()
            for receiver in receivers:
                connection.execute(insert(tables.deliveries).values(notice=number, receiver=receiver, tries=0, due=0))
        return number

    def feed(self, limit: int, up_to: int = 2**62) -> list[FeedItem]:
        """The notices, newest first."""
        query = select(tables.notices).where(_notices.id <= up_to).order_by(_notices.id.desc()).limit(limit)
        with self._transaction() as connection:
            rows = connection.execute(query).all()
            items = {
                row.id: FeedItem(**dict(_numbered(row.id, row.body)), read=row.read, delivered=0, failures=[])
                for row in rows
            }
            for delivery in connection.execute(select(tables.deliveries).where(_deliveries.notice.in_(items))):
                if delivery.problem:
                    outlook = "It was given up." if delivery.due is None else "It will be tried again."
                    items[delivery.notice].failures.append(f"{delivery.problem} {outlook}")
                elif delivery.due is None:
                    items[delivery.notice].delivered += 1
        return list(items.values())

    def mark_read(self, up_to: int) -> None:
        with self._transaction() as connection:
            unread = update(tables.notices).where(_notices.read.is_(False), _notices.id <= up_to)
            connection.execute(unread.values(read=True))

    def schedule(self) -> dict[str, float]:
        """When each receiver is next owed something."""
        owed = select(_deliveries.receiver, func.min(_deliveries.due)).where(_deliveries.due.is_not(None))
        with self._transaction() as connection:
            return {row[0]: row[1] for row in connection.execute(owed.group_by(_deliveries.receiver))}

    def take(self, receiver: str, now: float) -> NumberedNotice | None:
        """The oldest notice that is due. A try is counted before it is made, so crashes cannot make tries endless."""
        query = (
            select(_notices.id, _notices.body, _deliveries.tries)
            .join(tables.deliveries, _deliveries.notice == _notices.id)
            .where(_deliveries.receiver == receiver, _deliveries.due <= now)
        )
        with self._transaction(will_write=True) as connection:
            if not (row := connection.execute(query.order_by(_notices.id).limit(1)).first()):
                return None
            due = now + RETRY_SECONDS[row.tries] if row.tries < len(RETRY_SECONDS) else None
            connection.execute(
                update(tables.deliveries).where(_one(row.id, receiver)).values(tries=row.tries + 1, due=due)
            )
        return _numbered(row.id, row.body)

    def settle(self, notice: int, receiver: str, problem: str | None) -> None:
        outcome = {"problem": problem} if problem else {"problem": None, "due": None}
        with self._transaction() as connection:
            connection.execute(update(tables.deliveries).where(_one(notice, receiver)).values(outcome))

    def drop(self, notice: int, receiver: str) -> None:
        with self._transaction() as connection:
            connection.execute(delete(tables.deliveries).where(_one(notice, receiver)))


def _one(notice: int, receiver: str) -> ColumnElement[bool]:
    return (_deliveries.notice == notice) & (_deliveries.receiver == receiver)
