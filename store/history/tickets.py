"""Tickets and batches. A ticket is claimed, and moved to done, with the record of its run: see `runs`."""

import json
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Text, cast, delete, func, insert, select, text, update

from teamrun.domain.backlog.tickets import MAX_TICKETS, Batch, Column, Ticket, TicketDraft
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.domain.run.state import digest
from teamrun.store.history import tables
from teamrun.store.history.database import Database, among
from teamrun.store.history.runs import IS_OPEN

_tickets, _batches, _runs = tables.tickets.c, tables.batches.c, tables.runs.c
_LONGEST_ID = 15
_LIVE = _tickets.id.in_(select(_runs.ticket).where(IS_OPEN, _runs.ticket.is_not(None)))
_LAST_ID = text("select seq from sqlite_sequence where name = 'tickets'")


def _row(project: str, number: int, key: str, draft: TicketDraft) -> dict[str, object]:
    name = f"ticket-{number}-{secrets.token_hex(2)}"  # another home may count on the same repository
    ticket = Ticket(**dict(draft), id=str(number), project=project, created_at=datetime.now(UTC), worktree_name=name)
    place = {"project": project, "column": draft.column, "position": number}
    return place | {"id": number, "key": key, "body": ticket.model_dump_json()}


def _in(project: str, column: Column | None) -> list[ColumnElement[bool]]:
    """A ticket with a live run is in `doing`, wherever it was put."""
    if not column:
        return [_tickets.project == project]
    put_there = _tickets.column == column
    in_column = put_there | _LIVE if column is Column.DOING else put_there & ~_LIVE
    return [_tickets.project == project, in_column]


class Tickets:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def add(self, project: str, drafts: Sequence[tuple[str, TicketDraft]]) -> tuple[list[int], int]:
        """Adds all tickets or none. Returns their ids and how many are new: a key seen before adds nothing."""
        by_key = {digest(key): draft for key, draft in drafts}
        here = _tickets.project == project
        with self._transaction(will_write=True) as connection:
            rows = connection.execute(select(_tickets.key, _tickets.id).where(here, among(_tickets.key, by_key)))
            ids = {row.key: row.id for row in rows}
            if new := [key for key in by_key if key not in ids]:
                if connection.execute(select(func.count()).where(here)).scalar_one() + len(new) > MAX_TICKETS:
                    raise TeamrunError(f"A project holds at most {MAX_TICKETS:,} tickets. Delete some first.")
                ids |= {key: number for number, key in enumerate(new, (connection.scalar(_LAST_ID) or 0) + 1)}
                connection.execute(insert(tables.tickets), [_row(project, ids[key], key, by_key[key]) for key in new])
        return list(ids.values()), len(new)

    def _where(self, *conditions: ColumnElement[bool], offset: int = 0, limit: int | None = None) -> list[Ticket]:
        query = select(_tickets.body, _tickets.column).where(*conditions).order_by(_tickets.position)
        with self._transaction() as connection:
            rows = connection.execute(query.offset(offset).limit(limit)).all()
        return [Ticket.model_validate(json.loads(body) | {"column": column}) for body, column in rows]

    def several(self, ids: Iterable[int]) -> list[Ticket]:
        return self._where(among(_tickets.id, ids))

    def listing(self, project: str, column: Column | None, offset: int = 0, limit: int | None = None) -> list[Ticket]:
        """The tickets, oldest first."""
        return self._where(*_in(project, column), offset=offset, limit=limit)

    def free(self, project: str, column: Column) -> Sequence[int]:
        """The tickets with no live run, oldest first."""
        query = select(_tickets.id).where(*_in(project, column), ~_LIVE).order_by(_tickets.position)
        with self._transaction() as connection:
            return connection.scalars(query).all()

    def count(self, project: str, column: Column | None) -> int:
        with self._transaction() as connection:
            return connection.execute(select(func.count()).where(*_in(project, column))).scalar_one()

    def find(self, ticket: str) -> Ticket | None:
        number = ticket.removeprefix("#")
        is_number = number.isdecimal() and len(number) <= _LONGEST_ID
        return next(iter(self._where(_tickets.id == int(number))), None) if is_number else None

    def get(self, ticket: str) -> Ticket:
        if found := self.find(ticket):
            return found
        raise NotFoundError(f'There is no ticket "{ticket}". `teamrun tickets` lists them.')

    def save(self, ticket: Ticket) -> None:
        row = {"column": ticket.column, "body": ticket.model_dump_json()}
        with self._transaction() as connection:
            connection.execute(update(tables.tickets).where(_tickets.id == int(ticket.id)), row)

    def delete(self, ticket: Ticket) -> None:
        with self._transaction() as connection:
            connection.execute(delete(tables.tickets).where(_tickets.id == int(ticket.id)))

    def last_runs(self, tickets: Iterable[Ticket]) -> dict[str, str]:
        """The id of each ticket's last run."""
        last = select(_runs.id).where(_runs.ticket == cast(_tickets.id, Text)).order_by(_runs.created.desc()).limit(1)
        query = select(_tickets.id, last.scalar_subquery()).where(among(_tickets.id, (int(t.id) for t in tickets)))
        with self._transaction() as connection:
            return {str(ticket): run for ticket, run in connection.execute(query) if run}

    def batch(self, project: str) -> Batch | None:
        """The project's last batch."""
        with self._transaction() as connection:
            body = connection.scalar(select(_batches.body).where(_batches.project == project))
        return Batch.model_validate_json(body) if body else None

    def projects_at_work(self) -> Sequence[str]:
        with self._transaction() as connection:
            return connection.scalars(select(_batches.project).where(~_batches.over)).all()

    def save_batch(self, batch: Batch) -> None:
        row = {"project": batch.project, "over": batch.over, "body": batch.model_dump_json()}
        with self._transaction() as connection:
            connection.execute(insert(tables.batches).prefix_with("or replace"), row)
