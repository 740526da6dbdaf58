"""Tickets and batches. A ticket is claimed, and moved to done, with the record of its run: see `runs`."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from teamrun.domain.backlog.tickets import MAX_TICKETS, Batch, Ticket, TicketDraft
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.domain.run.state import digest
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_tickets, _batches = tables.tickets.c, tables.batches.c
_LONGEST_ID = 15


class Tickets:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def add(self, project: str, drafts: Sequence[tuple[str, TicketDraft]]) -> tuple[list[Ticket], int]:
        """All or none. A draft whose key the project has seen gives the ticket made then. Also how many are new."""
        now = datetime.now(UTC)
        with self._transaction() as connection:
            rows = connection.execute(select(_tickets.key, _tickets.id).where(_tickets.project == project))
            known = {row.key: row.id for row in rows}
            new = {digest(key): draft for key, draft in drafts if digest(key) not in known}
            if new and len(known) + len(new) > MAX_TICKETS:
                raise TeamrunError(f"A project holds at most {MAX_TICKETS:,} tickets. Delete some first.")
            for key, draft in new.items():
                row = {"project": project, "key": key, "column": draft.column, "body": ""}
                known[key] = number = connection.execute(
                    insert(tables.tickets).returning(_tickets.id), row
                ).scalar_one()
                name = f"ticket-{number}-{secrets.token_hex(2)}"  # another home may count on the same repository
                ticket = Ticket(**dict(draft), id=str(number), project=project, created_at=now, worktree_name=name)
                connection.execute(
                    update(tables.tickets).where(_tickets.id == number), {"body": ticket.model_dump_json()}
                )
        return self._where(_tickets.id.in_({known[digest(key)] for key, _ in drafts})), len(new)

    def _where(self, condition: ColumnElement[bool]) -> list[Ticket]:
        query = select(_tickets.body, _tickets.column).where(condition).order_by(_tickets.id)
        with self._transaction() as connection:
            rows = connection.execute(query).all()
        return [Ticket.model_validate(dict(Ticket.model_validate_json(body)) | {"column": at}) for body, at in rows]

    def listing(self, project: str) -> list[Ticket]:
        """Oldest first."""
        return self._where(_tickets.project == project)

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

    def last_runs(self, project: str) -> dict[str, str]:
        """By ticket."""
        runs = tables.runs.c
        query = select(runs.ticket, runs.id, func.max(runs.created)).where(runs.project == project, runs.ticket > "")
        with self._transaction() as connection:
            return {row.ticket: row.id for row in connection.execute(query.group_by(runs.ticket))}

    def batch(self, project: str) -> Batch | None:
        """The project's last."""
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
