"""A run's shared notes: one text that only grows, addressed by character."""

from datetime import UTC, datetime

from sqlalchemy import Connection, func, insert, select

from teamrun.domain.briefs import NOTES_COUNTED
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_notes, _readers = tables.notes.c, tables.readers.c


def _length(connection: Connection, run: str) -> int:
    return connection.scalar(select(_notes.end).where(_notes.run == run).order_by(_notes.start.desc()).limit(1)) or 0


class Notes:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def append(self, run: str, author: str, text: str) -> None:
        with self._transaction(will_write=True) as connection:
            start = _length(connection, run)
            row = {"run": run, "start": start, "end": start + len(text), "author": author, "body": text}
            connection.execute(insert(tables.notes), row)

    def post(self, run: str, author: str, role: str, text: str) -> None:
        self.append(run, author, f"## {role}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC\n{text}\n\n")

    def texts_by(self, run: str, author: str, role: str) -> list[str]:
        """The texts that an agent has posted in that role, without headings and repeats."""
        query = select(_notes.body).where(_notes.run == run, _notes.author == author).order_by(_notes.start)
        with self._transaction() as connection:
            notes = connection.scalars(query).all()
        return list(dict.fromkeys(note.partition(" UTC\n")[2] for note in notes if note.startswith(f"## {role}, ")))

    def length(self, run: str) -> int:
        with self._transaction() as connection:
            return _length(connection, run)

    def read(self, run: str, start: int, end: int) -> str:
        first = select(func.max(_notes.start)).where(_notes.run == run, _notes.start <= start).scalar_subquery()
        query = select(_notes.start, _notes.body).where(_notes.run == run, _notes.start >= first, _notes.start < end)
        with self._transaction() as connection:
            rows = connection.execute(query.order_by(_notes.start)).all()
        return "".join(body[max(0, start - at) : end - at] for at, body in rows)

    def mark_read(self, run: str, agent: str) -> None:
        with self._transaction(will_write=True) as connection:
            row = {"run": run, "agent": agent, "read_to": _length(connection, run)}
            connection.execute(insert(tables.readers).prefix_with("or replace"), row)

    def unread(self, run: str, agent: str) -> int:
        read_to = select(_readers.read_to).where(_readers.run == run, _readers.agent == agent).scalar_subquery()
        new = select(_notes.start).where(_notes.run == run, _notes.start >= func.coalesce(read_to, 0))
        of_others = new.where(_notes.author != agent).limit(NOTES_COUNTED)
        with self._transaction() as connection:
            return len(connection.execute(of_others).all())
