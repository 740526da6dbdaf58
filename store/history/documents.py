"""Whole values that belong to a run and are looked up by key: inputs, plans, reports, messages, verdicts."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from math import inf
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, insert, select

from teamrun.domain.candidates import Candidate
from teamrun.domain.checks import CheckResult
from teamrun.domain.errors import NotFoundError
from teamrun.domain.feedback import Feedback, Review
from teamrun.domain.github.remarks import Round, Strangers
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.landing import Landing, Update
from teamrun.domain.launch import Inputs, Plan
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest
from teamrun.domain.ref_moves import RefRisk, Refs
from teamrun.domain.report import Report
from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.visit import Exchange
from teamrun.domain.secrets import Leak
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Rest, TakenBack, Trail
from teamrun.domain.team import Item
from teamrun.domain.usage import Entry, Spending
from teamrun.store.history import tables
from teamrun.store.history.database import Database, among, equal_if_given
from teamrun.store.history.transcripts import Transcript


class AgentMessage(Model):
    at: datetime
    sender: str
    to: list[str]
    text: str
    expects_reply: bool


Document = TypeVar("Document", bound=Model)
_KINDS: dict[type[Model], str] = {
    Inputs: "inputs",
    Plan: "plan",
    KeptSettings: "settings",
    Report: "report",
    Item: "item",
    Candidate: "work of an item",
    AgentMessage: "letter",
    Verdict: "verdict",
    Checkpoint: "checkpoint",
    Exchange: "exchange",
    Feedback: "feedback",
    Review: "review",
    Snapshot: "last snapshot",
    Transcript: "transcript",
    Entry: "ledger entry",
    Spending: "spending",
    PullRequest: "pull request",
    Round: "round",
    Strangers: "strangers",
    Landing: "landing",
    Update: "update",
    CheckResult: "pass of a commit",
    TakenBack: "taken back",
    Rest: "rest",
    Leak: "leak",
    Refs: "watched refs",
    RefRisk: "moved ref",
    Trail: "inherited trail",
}
_columns = tables.documents.c
_FIND = select(_columns.body).where(*(_columns[name] == bindparam(name) for name in ("run", "kind", "key")))
_WRITE = insert(tables.documents).prefix_with("or replace")


def run_has(kind: type[Model], **fields: object) -> ColumnElement[bool]:
    """Whether a row of `runs` has such a document, with these values under these JSON names."""
    values = (func.json_extract(_columns.body, f"$.{name}").is_(value) for name, value in fields.items())
    return exists().where(_columns.run == tables.runs.c.id, _columns.kind == _KINDS[kind], *values)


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
        return list(self._by_key(kind, _columns.run == run).values())

    def several(self, run: str, kind: type[Document], keys: Iterable[str]) -> dict[str, Document]:
        """The documents by key."""
        wanted = list(keys)
        return self._by_key(kind, _columns.run == run, among(_columns.key, wanted)) if wanted else {}

    def of_runs(self, runs: Iterable[str], kind: type[Document]) -> dict[str, Document]:
        """The documents by run, for a kind that a run has one of."""
        query = select(_columns.run, _columns.body).where(_columns.kind == _KINDS[kind], among(_columns.run, runs))
        with self._transaction() as connection:
            return {run: kind.model_validate_json(body) for run, body in connection.execute(query)}

    def _by_key(self, kind: type[Document], *conditions: ColumnElement[bool]) -> dict[str, Document]:
        query = select(_columns.key, _columns.body).where(_columns.kind == _KINDS[kind], *conditions)
        with self._transaction() as connection:
            return {key: kind.model_validate_json(body) for key, body in connection.execute(query)}

    def find(self, run: str, kind: type[Document], key: object = "") -> Document | None:
        with self._transaction() as connection:
            body = connection.scalar(_FIND, {"run": run, "kind": _KINDS[kind], "key": str(key)})
        return kind.model_validate_json(body) if body else None

    def get(self, run: str, kind: type[Document], key: object = "") -> Document:
        if document := self.find(run, kind, key):
            return document
        raise NotFoundError(f"The database holds no {_KINDS[kind]} {key} for run {run}.")

    def exchanges(self, run: str, after: float = -inf, until: float = inf) -> list[Exchange]:
        """What people have said to the run between two entries of its timeline, oldest first."""
        by_entry = self._by_key(Exchange, _columns.run == run)
        return [by_entry[entry] for entry in sorted(by_entry, key=int) if after < int(entry) <= until]

    def letters(self, run: str, agent: str | None = None, last: int | None = None) -> list[AgentMessage]:
        """The messages that were accepted, oldest first."""
        mail = tables.mail.c
        query = select(mail.message).where(mail.run == run, *equal_if_given(mail.agent, agent))
        with self._transaction() as connection:
            keys = connection.scalars(query.order_by(mail.id.desc()).limit(last)).all()
        found = self.several(run, AgentMessage, keys)
        return [found[key] for key in dict.fromkeys(reversed(keys))]
