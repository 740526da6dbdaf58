"""Runs, their timelines and their visits."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.run.context import Entry
from teamrun.domain.run.events import Checkpoint
from teamrun.domain.run.state import State, Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Visit
from teamrun.store.history import documents, projects, tables
from teamrun.store.history.changes import Changes
from teamrun.store.history.database import Database, among, equal_if_given
from teamrun.store.history.records import Record

_runs, _states, _entries, _visits = tables.runs.c, tables.states.c, tables.entries.c, tables.visits.c
IS_OPEN = _runs.status.in_([status for status in Status if not status.closed])

# Building a statement costs more than running it, and these run several times in each hand-off.
_SET_VIEW = update(tables.runs).where(_runs.id == bindparam("run"))
_DROP_STATE = delete(tables.states).where(_states.run == bindparam("run"))
_ADD_STATE = insert(tables.states)
_ADD_VISIT = insert(tables.visits).prefix_with("or replace")
_ADD_ENTRY = upsert(tables.entries)
_ADD_ENTRY = _ADD_ENTRY.on_conflict_do_update(["run", "seq"], set_={"body": _ADD_ENTRY.excluded.body})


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


def _detail(card: str, view: str) -> RunDetail:
    return RunDetail(**dict(Card.model_validate_json(card)), **dict(RunView.model_validate_json(view)))


def _shown(view: RunView) -> dict[str, str]:
    return {"status": view.status, "view": view.model_dump_json()}


def _set_state(connection: Connection, run: str, body: str) -> None:
    connection.execute(_DROP_STATE, {"run": run})
    connection.execute(_ADD_STATE, {"run": run, "number": 0, "body": body})


def _add_entry(connection: Connection, run: str, entry: Entry) -> None:
    connection.execute(_ADD_ENTRY, {"run": run, "seq": entry.seq, "body": entry.model_dump_json()})


def _no_run(run: str) -> NotFoundError:
    return NotFoundError(f'There is no run "{run}". `teamrun runs --all` lists them.')


class Runs:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def create(self, state: State, view: RunView, card: Card) -> None:
        origin = card.triggered_by
        row = {"id": state.run, "created": card.created_at.isoformat(), "card": card.model_dump_json()}
        source = origin.run if origin.kind == "fork" else None
        where = {"project": state.project, "team": view.team, "ticket": card.ticket, "fork_of": source}
        with self._transaction() as connection:
            connection.execute(insert(tables.runs), row | where | _shown(view))
            _set_state(connection, state.run, state.model_dump_json())
            projects.note_run(connection, state.project, view.team, card.created_at)

    def record(self, record: Record, view: RunView) -> None:
        """News that comes again, in a later record, counts once."""
        run = record.run
        with self._transaction() as connection:
            if view.status is Status.FINISHED:
                ticket = select(_runs.ticket).where(_runs.id == run, IS_OPEN).scalar_subquery()
                connection.execute(update(tables.tickets).where(tables.tickets.c.id == ticket).values(column="done"))
            connection.execute(_SET_VIEW, {"run": run} | _shown(view))
            if record.number:
                changes = record.changes.model_dump_json()
                connection.execute(_ADD_STATE, {"run": run, "number": record.number, "body": changes})
            else:
                _set_state(connection, run, record.changes.parts)
            for entry in record.entries:
                _add_entry(connection, run, entry)
            for verdict in record.verdicts:
                documents.write(connection, run, verdict.id, verdict)
            for visit in record.visits:
                row = {"run": run, "id": visit.id, "step": visit.step.id, "cycle": visit.cycle}
                connection.execute(_ADD_VISIT, row | {"body": visit.model_dump_json()})
            for message, agent in record.mail:
                row = {"run": run, "message": message, "agent": agent}
                connection.execute(insert(tables.mail).prefix_with("or ignore"), row)
            if view.status.closed:
                still_open = update(tables.runs).where(_runs.id == run, _runs.closed.is_(None))
                connection.execute(still_open.values(closed=datetime.now(UTC).isoformat()))
                connection.execute(delete(tables.ports).where(tables.ports.c.run == run))

    def add_entry(self, run: str, entry: Entry) -> None:
        with self._transaction() as connection:
            _add_entry(connection, run, entry)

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
            bodies = connection.scalars(select(_states.body).where(_states.run == run).order_by(_states.number)).all()
        if not bodies:
            raise _no_run(run)
        state = State.model_validate_json(bodies[0])
        for body in bodies[1:]:
            state = Changes.model_validate_json(body).applied_to(state)
        return state

    def overrule(self, state: State, view: RunView, epochs: int) -> None:
        """Puts a state in place of that of every execution so far. Only while no service runs."""
        with self._transaction() as connection:
            _set_state(connection, state.run, state.model_dump_json())
            connection.execute(_SET_VIEW, {"run": state.run} | _shown(view))
            connection.execute(update(tables.runs).where(_runs.id == state.run).values(epoch=_runs.epoch + epochs))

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
        earlier = select(_visits.step, _visits.cycle).where(_visits.run == run, _visits.id < visit.boundary)
        with self._transaction() as connection:
            rows = connection.execute(earlier.order_by(_visits.id))
            return Checkpoint(visit=visit, cycles={row.step: row.cycle for row in rows})
