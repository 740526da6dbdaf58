"""Opening the database, and naming the cause when it fails.

Any thread may read or write. SQLite has a writer wait for another, unless it has read first: such a transaction must
begin with `will_write`.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command, config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import ColumnElement, Connection, create_engine, event, func, select
from sqlalchemy.engine import URL
from sqlalchemy.exc import DatabaseError, IntegrityError

from teamrun.domain.errors import UnavailableError

_MIGRATIONS = Path(__file__).parent / "migrations"


def among(column: ColumnElement[Any], values: Iterable[str | int]) -> ColumnElement[bool]:
    """Like `in_`, for any number of values: they are one parameter, a list in JSON."""
    return column.in_(select(func.json_each(json.dumps(list(values))).table_valued("value")))


def equal_if_given(column: ColumnElement[Any], value: str | None) -> list[ColumnElement[bool]]:
    """The conditions of a filter that may be left out."""
    return [column == value] if value else []


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # SQLAlchemy then decides where transactions begin, for schema changes too
    connection.execute("pragma journal_mode = wal")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("begin immediate" if connection.get_execution_options().get("will_write") else "begin")


def migrate(connection: Connection, revision: str) -> None:
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(URL.create("sqlite", database=str(path)))
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writing = self._engine.execution_options(will_write=True)
        with self.transaction() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
            if found and found > max(ScriptDirectory(_MIGRATIONS).get_heads()):
                raise UnavailableError(f"{path} was written by a newer teamrun. Upgrade teamrun to open it.")
            migrate(connection, "head")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, will_write: bool = False) -> Iterator[Connection]:
        try:
            with (self._writing if will_write else self._engine).begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            damaged = any(word in str(error.orig) for word in ("malformed", "not a database"))
            remedy = (
                "Stop teamrun and put back a copy of the file" if damaged else "Check the disk, and free space on it"
            )
            raise UnavailableError(f"The database {self._path} fails: {error.orig}. {remedy}.") from None
