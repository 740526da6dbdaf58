"""Tickets and batches. A ticket is claimed, and moved to done, with the record of its run: see `runs`."""

import json
import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, delete, func, insert, select, text, update

from teamrun.domain.backlog.sources import Source
from teamrun.domain.backlog.tickets import MAX_TICKETS, Addition, Batch, Column, Move, Ticket, TicketDraft
from teamrun.domain.backlog.waiting import Standing, Standings
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.domain.run.state import digest
from teamrun.store.history import tables
from teamrun.store.history.database import Database, among
from teamrun.store.history.runs import IS_OPEN

_tickets, _batches, _runs = tables.tickets.c, tables.batches.c, tables.runs.c
_LONGEST_ID = 15
_LIVE = _tickets.id.in_(select(_runs.ticket).where(IS_OPEN, _runs.ticket.is_not(None)))
_LAST_ID = text("select seq from sqlite_sequence where name = 'tickets'")
_WAITS = func.json_extract(_tickets.body, "$.waitsFor")


def _row(project: str, number: int, key: str, draft: TicketDraft) -> dict[str, object]:
    name = f"ticket-{number}-{secrets.token_hex(2)}"  # another home may count on the same repository
    ticket = Ticket(**dict(draft), id=str(number), project=project, created_at=datetime.now(UTC), worktree_name=name)
    place = {"project": project, "column": draft.column, "position": number}
    return place | {"id": number, "key": key, "body": ticket.model_dump_json()}


def _identity(addition: Addition) -> str | None:
    return addition.draft.source.identity if addition.draft.source else None


def _known(connection: Connection, project: str, additions: Sequence[Addition]) -> dict[str, int]:
    """By key, the ids of those that are there already: under that key, or made from the same issue."""
    here, digests = _tickets.project == project, {digest(each.key): each.key for each in additions}
    rows = connection.execute(select(_tickets.key, _tickets.id).where(here, among(_tickets.key, digests)))
    ids = {digests[row.key]: row.id for row in rows}
    if unknown := {each.key: identity for each in additions if each.key not in ids and (identity := _identity(each))}:
        sources = connection.execute(select(func.json_extract(_tickets.body, "$.source"), _tickets.id).where(here))
        made = {Source.model_validate_json(source).identity: number for source, number in sources if source}
        ids |= {key: made[identity] for key, identity in unknown.items() if identity in made}
    return ids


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

    def add(self, project: str, additions: Sequence[Addition]) -> tuple[list[int], int]:
        """Adds all tickets or none. Returns their ids and how many are new: one that is known adds nothing."""
        with self._transaction(will_write=True) as connection:
            ids = _known(connection, project, additions)
            if new := {each.key: each for each in additions if each.key not in ids}:
                if (
                    connection.execute(select(func.count()).where(*_in(project, None))).scalar_one() + len(new)
                    > MAX_TICKETS
                ):
                    raise TeamrunError(f"A project holds at most {MAX_TICKETS:,} tickets. Delete some first.")
                ids |= {key: number for number, key in enumerate(new, (connection.scalar(_LAST_ID) or 0) + 1)}
                rows = []
                for key, draft, keys in new.values():
                    waits = {"waits_for": [*draft.waits_for, *(str(ids[each]) for each in keys)]}
                    rows.append(_row(project, ids[key], digest(key), draft.model_copy(update=waits)))
                connection.execute(insert(tables.tickets), rows)
        return list(set(ids.values())), len(new)

    def known(self, project: str, additions: Sequence[Addition]) -> list[Ticket]:
        with self._transaction() as connection:
            ids = _known(connection, project, additions)
        return self.several(ids.values())

    def _where(self, *conditions: ColumnElement[bool], offset: int = 0, limit: int | None = None) -> list[Ticket]:
        query = select(_tickets.body, _tickets.column).where(*conditions).order_by(_tickets.position)
        with self._transaction() as connection:
            rows = connection.execute(query.offset(offset).limit(limit)).all()
        return [Ticket.model_validate(json.loads(body) | {"column": column}) for body, column in rows]

    def several(self, ids: Iterable[int]) -> list[Ticket]:
        return self._where(among(_tickets.id, ids))

    def listing(self, project: str, column: Column | None, offset: int = 0, limit: int | None = None) -> list[Ticket]:
        """The tickets, in their order."""
        return self._where(*_in(project, column), offset=offset, limit=limit)

    def standings(self, project: str, only: Iterable[str] | None = None) -> Standings:
        """Of all the project's tickets, or of those among `only` that it has."""
        chosen = [] if only is None else [among(_tickets.id, only)]
        query = select(_tickets.id, _tickets.column, _LIVE, _WAITS).where(*_in(project, None), *chosen)
        with self._transaction() as connection:
            rows = connection.execute(query.order_by(_tickets.position)).all()
        return {
            str(number): Standing(Column(column), bool(is_live), json.loads(waits or "[]"))
            for number, column, is_live, waits in rows
        }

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

    def save(self, *tickets: Ticket) -> None:
        with self._transaction() as connection:
            for ticket in tickets:
                row = {"column": ticket.column, "body": ticket.model_dump_json()}
                connection.execute(update(tables.tickets).where(_tickets.id == int(ticket.id)), row)

    def reorder(self, project: str, move: Move) -> None:
        """The project's positions are dealt out anew, so a new ticket, whose position is its id, still comes last."""
        query = select(_tickets.id, _tickets.position).where(*_in(project, None)).order_by(_tickets.position)
        with self._transaction(will_write=True) as connection:
            old = {str(number): position for number, position in connection.execute(query)}
            new = zip(move.applied_to(list(old)), old.values(), strict=True)
            if rows := [{"ticket": int(ticket), "position": place} for ticket, place in new if old[ticket] != place]:
                connection.execute(update(tables.tickets).where(_tickets.id == bindparam("ticket")), rows)

    def delete(self, project: str, ids: Collection[str]) -> None:
        """Nothing waits for them any longer."""
        query = select(_tickets.id, _WAITS).where(*_in(project, None), _WAITS != "[]")
        with self._transaction(will_write=True) as connection:
            connection.execute(delete(tables.tickets).where(among(_tickets.id, map(int, ids))))
            for number, waits in connection.execute(query).all():
                if (left := [each for each in json.loads(waits) if each not in ids]) != json.loads(waits):
                    body = func.json_set(_tickets.body, "$.waitsFor", func.json(json.dumps(left)))
                    connection.execute(update(tables.tickets).where(_tickets.id == number).values(body=body))

    def runs_of(self, ticket: Ticket) -> Sequence[str]:
        """The ids of its runs, the latest first."""
        with self._transaction() as connection:
            return connection.scalars(
                select(_runs.id).where(_runs.ticket == ticket.id).order_by(_runs.created.desc())
            ).all()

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
