"""Runs, their timelines and their visits."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.run.agent import Agent, Verdict
from teamrun.domain.run.commands import Order
from teamrun.domain.run.context import Effects, Entry
from teamrun.domain.run.events import Checkpoint
from teamrun.domain.run.frozen import AS_TEXT, PARTS_KEPT, read_once
from teamrun.domain.run.state import State, Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Visit
from teamrun.store.history import documents, projects, tables
from teamrun.store.history.database import Database, among, equal_if_given

_runs, _entries, _visits = tables.runs.c, tables.entries.c, tables.visits.c
IS_OPEN = _runs.status.in_([status for status in Status if not status.closed])


class Card(Model):
    """What never changes about a run."""

    task: str
    """Its first line or so."""
    created_at: datetime
    triggered_by: TriggeredBy
    ticket: str | None = None
    warnings: list[str]


class RunDetail(Card, RunView):
    machine: str | None = None
    """Where it runs. None: on the machine that was asked."""
    unreachable: str | None = None
    """Why that machine cannot be asked. The rest is then the last that was heard of the run."""


class NumberedEntry(Entry):
    id: int


class Record(Order):
    """A run's news since its last record."""

    without_agents: State
    agents: dict[str, Annotated[Agent, read_once(Agent, PARTS_KEPT), AS_TEXT]]
    """Apart, so that only those which have changed are parsed. Nobody changes a record's."""
    view: RunView
    entries: list[Entry] = []
    verdicts: list[Verdict] = []
    visits: list[Visit] = []
    mail: list[tuple[str, str]] = []

    @classmethod
    def of(cls, state: State, view: RunView, news: Effects) -> "Record":
        lists = {
            "entries": news.entries,
            "verdicts": news.verdicts,
            "visits": [*news.visits.values()],
            "mail": news.mail,
        }
        parts = {"without_agents": state.model_copy(update={"agents": {}}), "agents": state.agents, "view": view}
        return cls.model_validate({"run": state.run, "epoch": state.epoch, **parts, **lists})

    @cached_property
    def state(self) -> State:
        return self.without_agents.model_copy(update={"agents": self.agents})


def _standing(record: Record) -> dict[str, str]:
    return {
        "status": record.view.status,
        "view": record.view.model_dump_json(),
        "state": record.state.model_dump_json(),
    }


def _detail(card: str, view: str) -> RunDetail:
    return RunDetail(**dict(Card.model_validate_json(card)), **dict(RunView.model_validate_json(view)))


def _no_run(run: str) -> NotFoundError:
    return NotFoundError(f'There is no run "{run}". `teamrun runs --all` lists them.')


class Runs:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def create(self, record: Record, card: Card) -> None:
        project, team, origin = record.state.project, record.view.team, card.triggered_by
        row = {"id": record.run, "created": card.created_at.isoformat(), "card": card.model_dump_json()}
        source = origin.run if origin.kind == "fork" else None
        where = {"project": project, "team": team, "ticket": card.ticket, "fork_of": source}
        with self._transaction() as connection:
            connection.execute(insert(tables.runs), row | where | _standing(record))
            projects.note_run(connection, project, team, card.created_at)

    def record(self, record: Record) -> None:
        """Writing a record twice changes nothing."""
        run = record.run
        with self._transaction() as connection:
            if record.view.status is Status.FINISHED:
                ticket = select(_runs.ticket).where(_runs.id == run, IS_OPEN).scalar_subquery()
                connection.execute(update(tables.tickets).where(tables.tickets.c.id == ticket).values(column="done"))
            connection.execute(update(tables.runs).where(_runs.id == run).values(_standing(record)))
            for entry in record.entries:
                self._add_entry(connection, run, entry)
            for verdict in record.verdicts:
                documents.write(connection, run, verdict.id, verdict)
            for visit in record.visits:
                row = {"run": run, "id": visit.id, "step": visit.step.id, "cycle": visit.cycle}
                connection.execute(
                    insert(tables.visits).prefix_with("or replace"), row | {"body": visit.model_dump_json()}
                )
            for message, agent in record.mail:
                row = {"run": run, "message": message, "agent": agent}
                connection.execute(insert(tables.mail).prefix_with("or ignore"), row)
            if record.view.status.closed:
                still_open = update(tables.runs).where(_runs.id == run, _runs.closed.is_(None))
                connection.execute(still_open.values(closed=datetime.now(UTC).isoformat()))
                connection.execute(delete(tables.ports).where(tables.ports.c.run == run))

    def add_entry(self, run: str, entry: Entry) -> None:
        with self._transaction() as connection:
            self._add_entry(connection, run, entry)

    @staticmethod
    def _add_entry(connection: Connection, run: str, entry: Entry) -> None:
        body = entry.model_dump_json()
        row = upsert(tables.entries).values(run=run, seq=entry.seq, body=body)
        connection.execute(row.on_conflict_do_update(["run", "seq"], set_={"body": body}))

    def resolve(self, prefix: str) -> str:
        prefix = prefix.lower().removeprefix("teamrun-")
        with self._transaction() as connection:
            found = connection.scalars(select(_runs.id).where(_runs.id.between(prefix, prefix + "~")).limit(6)).all()
        if not (prefix and found):
            raise _no_run(prefix)
        if len(found) > 1:
            raise BadInputError(f'"{prefix}" begins several runs ({", ".join(found)}). Give more of the id.')
        return str(found[0])

    def exists(self, run: str) -> bool:
        return self.execution(run) is not None

    def detail(self, run: str) -> RunDetail:
        if not (found := self._details(_runs.id == run)):  # it was pruned while somebody looked at it
            raise _no_run(run)
        return found[0]

    def details(self, runs: Iterable[str]) -> list[RunDetail]:
        """Those that exist."""
        return self._details(among(_runs.id, runs))

    def open(self) -> list[RunDetail]:
        return self._details(IS_OPEN)

    def moving(self) -> set[str]:
        """The runs in which something will happen without a person."""
        with self._transaction() as connection:
            return set(connection.scalars(select(_runs.id).where(IS_OPEN, func.json_extract(_runs.view, "$.moving"))))

    def last_of_ticket(self, ticket: str) -> RunDetail | None:
        """Its live run, if it has one."""
        live = self._details(_runs.ticket == ticket, IS_OPEN)
        return next(iter(live or self._details(_runs.ticket == ticket, limit=1)), None)

    def open_since(self, since: datetime) -> list[RunDetail]:
        """Those that were open at any time since then."""
        return self.open() + self._details(_runs.id.in_(select(_runs.id).where(_runs.closed > since.isoformat())))

    def listing(self, project: str | None, team: str | None, limit: int, *, dismissed: bool) -> list[RunDetail]:
        # No index serves `is not`, which makes SQLite take the team's.
        listed = _runs.dismissed.is_not(True) if team else _runs.dismissed.is_(False)
        conditions = [*equal_if_given(_runs.project, project), *equal_if_given(_runs.team, team)]
        if not dismissed:
            conditions.append(listed)
        return self._details(*conditions, limit=limit)

    def _details(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[RunDetail]:
        query = select(_runs.card, _runs.view).where(*conditions).order_by(_runs.created.desc()).limit(limit)
        with self._transaction() as connection:
            return [_detail(card, view) for card, view in connection.execute(query)]

    def state(self, run: str) -> State:
        with self._transaction() as connection:
            return State.model_validate_json(
                connection.execute(select(_runs.state).where(_runs.id == run)).scalar_one()
            )

    def execution(self, run: str) -> tuple[int, str | None] | None:
        """The epoch and the Temporal run id of the execution that may act for the run."""
        with self._transaction() as connection:
            row = connection.execute(select(_runs.epoch, _runs.execution).where(_runs.id == run)).first()
        return (row.epoch, row.execution) if row else None

    def set_execution(self, run: str, epoch: int, execution: str) -> None:
        with self._transaction() as connection:
            connection.execute(update(tables.runs).where(_runs.id == run).values(epoch=epoch, execution=execution))

    def dismiss(self, run: str) -> None:
        with self._transaction() as connection:
            connection.execute(update(tables.runs).where(_runs.id == run).values(dismissed=True))

    def timeline(
        self, run: str, after: int = 0, limit: int | None = None, *, newest: bool = False, tools: bool = True
    ) -> list[NumberedEntry]:
        query = select(_entries.id, _entries.body).where(_entries.run == run, _entries.id > after)
        if not tools:
            query = query.where(_entries.seq.is_not(None))
        with self._transaction() as connection:
            rows = connection.execute(query.order_by(_entries.id.desc() if newest else _entries.id).limit(limit)).all()
        return [NumberedEntry(id=number, **json.loads(body)) for number, body in sorted(map(tuple, rows))]

    def visits(self, run: str, step: str | None = None) -> Sequence[Visit]:
        query = select(_visits.body).where(_visits.run == run, *equal_if_given(_visits.step, step)).order_by(_visits.id)
        with self._transaction() as connection:
            return [Visit.model_validate_json(body) for body in connection.scalars(query)]

    def checkpoint(self, run: str, step: str, cycle: int | None = None) -> Checkpoint:
        """Before the step's last entry, or its last entry in that cycle."""
        visit = next((each for each in reversed(self.visits(run, step)) if cycle in {None, each.cycle}), None)
        if not (visit and visit.checkpoint):
            which = f'cycle {cycle} of "{step}"' if cycle else f'"{step}"'
            raise NotFoundError(f"Run {run} has no checkpoint before {which}. Name an agent step that has run.")
        first = visit.branch.fork if visit.branch else visit.id
        earlier = select(_visits.step, _visits.cycle).where(_visits.run == run, _visits.id < first).order_by(_visits.id)
        with self._transaction() as connection:
            return Checkpoint(visit=visit, cycles={row.step: row.cycle for row in connection.execute(earlier)})
