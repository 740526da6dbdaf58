"""Opening the database, and naming the cause when it fails.

Any thread may read. Only the service's event loop writes, so no two writers meet.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Connection, create_engine, event, func, inspect, select, text
from sqlalchemy.engine import URL
from sqlalchemy.exc import DatabaseError, IntegrityError

from teamrun.domain.errors import UnavailableError

REVISION = "0002"
"""The newest migration. Knowing it spares each start the import of Alembic."""
MIGRATIONS = Path(__file__).parent / "migrations"


def among(column: ColumnElement[Any], values: Iterable[str | int] | BindParameter[Any]) -> ColumnElement[bool]:
    """Like `in_`, for any number of values: they are one parameter, a list in JSON."""
    listed = values if isinstance(values, BindParameter) else json.dumps(list(values))
    return column.in_(select(func.json_each(listed).table_valued("value")))


def equal_if_given(column: ColumnElement[Any], value: str | None) -> list[ColumnElement[bool]]:
    """The conditions of a filter that may be left out."""
    return [column == value] if value else []


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # SQLAlchemy then decides where transactions begin, for schema changes too
    connection.execute("pragma journal_mode = wal")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(URL.create("sqlite", database=str(path)))
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("begin"))
        with self.transaction() as connection:
            self._migrate(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            damaged = any(word in str(error.orig) for word in ("malformed", "not a database"))
            remedy = (
                "Stop teamrun and put back a copy of the file" if damaged else "Check the disk, and free space on it"
            )
            raise UnavailableError(f"The database {self._path} fails: {error.orig}. {remedy}.") from None

    def _migrate(self, connection: Connection) -> None:
        versioned = inspect(connection).has_table("alembic_version")
        found = connection.scalar(text("select version_num from alembic_version")) if versioned else ""
        if found > REVISION:
            raise UnavailableError(f"{self._path} was written by a newer teamrun. Upgrade teamrun to open it.")
        if found != REVISION:
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, "head")
