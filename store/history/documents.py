"""Whole values that belong to a run and are looked up by key: inputs, plans, reports, messages, verdicts."""

from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection, bindparam, insert, select

from teamrun.domain.errors import NotFoundError
from teamrun.domain.launch import Inputs, Plan
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest
from teamrun.domain.report import Report
from teamrun.domain.run.agent import Verdict
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.usage import Entry, Spending
from teamrun.store.history import tables
from teamrun.store.history.database import Database
from teamrun.store.history.ledgers import Transcript


class Letter(Model):
    at: datetime
    sender: str
    to: list[str]
    text: str
    expects_reply: bool


Document = TypeVar("Document", bound=Model)
_KINDS: dict[type[Model], str] = {
    Inputs: "inputs",
    Plan: "plan",
    Report: "report",
    Letter: "letter",
    Verdict: "verdict",
    Snapshot: "last snapshot",
    Transcript: "transcript",
    Entry: "ledger entry",
    Spending: "spending",
    PullRequest: "pull request",
}
_columns = tables.documents.c
_WRITE = insert(tables.documents).prefix_with("or replace")
_READ = select(_columns.body).where(*(_columns[name] == bindparam(name) for name in ("run", "kind", "key")))


def write(connection: Connection, run: str, key: object, document: Model) -> None:
    row = {"run": run, "kind": _KINDS[type(document)], "key": str(key), "body": document.model_dump_json()}
    connection.execute(_WRITE, row)


class Documents:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def put(self, run: str, document: Model, key: object = "") -> None:
        with self._transaction() as connection:
            write(connection, run, key, document)

    def put_all(self, run: str, documents: Mapping[str, Model]) -> None:
        with self._transaction() as connection:
            for key, document in documents.items():
                write(connection, run, key, document)

    def every(self, run: str, kind: type[Document]) -> list[Document]:
        query = select(_columns.body).where(_columns.run == run, _columns.kind == _KINDS[kind])
        with self._transaction() as connection:
            return [kind.model_validate_json(body) for body in connection.scalars(query)]

    def find(self, run: str, kind: type[Document], key: object = "") -> Document | None:
        with self._transaction() as connection:
            body = connection.scalar(_READ, {"run": run, "kind": _KINDS[kind], "key": str(key)})
        return kind.model_validate_json(body) if body else None

    def get(self, run: str, kind: type[Document], key: object = "") -> Document:
        if document := self.find(run, kind, key):
            return document
        raise NotFoundError(f"The database holds no {_KINDS[kind]} {key} for run {run}.")

    def letters(self, run: str, agent: str | None = None) -> list[Letter]:
        """The messages that were accepted, oldest first."""
        mail = tables.mail.c
        query = select(mail.message).where(mail.run == run, *[mail.agent == agent] * bool(agent)).order_by(mail.id)
        with self._transaction() as connection:
            keys = dict.fromkeys(connection.scalars(query))
        return [self.get(run, Letter, key) for key in keys]
