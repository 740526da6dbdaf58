"""Runs, their timelines and their visits."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, Integer, column, delete, false, func, insert, or_, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from teamrun.domain.backlog.sources import Source
from teamrun.domain.backlog.tickets import Column
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.landing import Landing
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.run.context import Entry
from teamrun.domain.run.execution import WORKFLOW_VERSION, Record
from teamrun.domain.run.state import Outcome, State, Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Visit
from teamrun.store.history import documents, projects, tables
from teamrun.store.history.database import Database, among, equal_if_given

_runs, _states, _entries, _visits = tables.runs.c, tables.states.c, tables.entries.c, tables.visits.c
_WRITE_NUMBER = column("rowid", Integer)
"""A visit's row is replaced at each change, and SQLite numbers the new row above all others."""
IS_OPEN = _runs.status.in_([status for status in Status if not status.closed])
_IS_UNMERGED = documents.run_has(Landing, mergedInto=None, deleted=False)
_IS_MERGED = documents.run_has(Landing) & ~documents.run_has(Landing, mergedInto=None)


class Card(Model):
    """What never changes about a run."""

    task: str
    """Its first line or so."""
    created_at: datetime
    triggered_by: TriggeredBy
    ticket: str | None = None
    source: Source | None = None
    """The issue or the card that its task came from."""
    warnings: list[str]


class RunDetail(Card, RunView):
    machine: str | None = None
    """Where it runs. None: on the machine that was asked."""
    unreachable: str | None = None
    """Why that machine cannot be asked. The rest is then the last that was heard of the run."""
    dismissed: bool = False

    @property
    def is_in_inbox(self) -> bool:
        return self.needs_person or (self.awaits_merge and not (self.dismissed or self.continued_by))


class NumberedEntry(Entry):
    id: int


def _detail(card: str, view: str, *, dismissed: bool) -> RunDetail:
    parts = dict(Card.model_validate_json(card)) | dict(RunView.model_validate_json(view))
    return RunDetail(**parts, dismissed=dismissed)


def _mentions(word: str) -> ColumnElement[bool]:
    task, branch = func.json_extract(_runs.card, "$.task"), func.json_extract(_runs.view, "$.branch")
    return or_(*(text.icontains(word, autoescape=True) for text in (task, branch, _runs.team, _runs.id)))


def _shown(view: RunView) -> dict[str, str]:
    return {"status": view.status, "view": view.model_dump_json()}


def _set_state(connection: Connection, state: State, view: RunView) -> None:
    connection.execute(update(tables.runs).where(_runs.id == state.run), _shown(view))
    row = {"run": state.run, "body": state.model_dump_json()}
    connection.execute(insert(tables.states).prefix_with("or replace"), row)


def _add_entry(connection: Connection, run: str, entry: Entry) -> None:
    row = {"run": run, "seq": entry.seq, "body": entry.model_dump_json()}
    connection.execute(upsert(tables.entries).on_conflict_do_update(["run", "seq"], set_={"body": row["body"]}), row)


def _move_ticket(connection: Connection, column: Column, *of_run: ColumnElement[bool]) -> None:
    ticket = select(_runs.ticket).where(*of_run).scalar_subquery()
    connection.execute(update(tables.tickets).where(tables.tickets.c.id == ticket).values(column=column))


def _no_run(run: str) -> NotFoundError:
    return NotFoundError(f'There is no run "{run}". `teamrun runs --all` lists them.')


class Runs:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def create(self, state: State, view: RunView, card: Card) -> None:
        origin = card.triggered_by
        row = {"id": state.run, "created": card.created_at.isoformat(), "card": card.model_dump_json()}
        source = origin.run if origin.kind in {"fork", "follow-up"} else None
        where = {"project": state.project, "team": view.team, "ticket": card.ticket, "fork_of": source}
        with self._transaction() as connection:
            connection.execute(insert(tables.runs), row | where | _shown(view) | {"workflow_version": WORKFLOW_VERSION})
            _set_state(connection, state, view)
            projects.note_run(connection, state.project, view.team, card.created_at)

    def record(self, record: Record, view: RunView) -> None:
        """News that comes again, in a later record, counts once."""
        run, news = record.state.run, record.news
        with self._transaction() as connection:
            if view.status is Status.FINISHED:
                is_done = _IS_MERGED if view.outcome is Outcome.FAILED else ~_IS_UNMERGED
                if any(result.worktree for result in record.state.results.values()):  # only a person merges those
                    is_done = false()
                _move_ticket(connection, Column.DONE, _runs.id == run, IS_OPEN, is_done)
                _move_ticket(connection, Column.REVIEW, _runs.id == run, IS_OPEN, ~is_done)
            _set_state(connection, record.state, view)
            for entry in news.entries:
                _add_entry(connection, run, entry)
            for verdict in news.verdicts:
                documents.write(connection, run, verdict.id, verdict)
            for visit in news.visits.values():
                row = {"run": run, "id": visit.id, "step": visit.step.id, "cycle": visit.cycle}
                connection.execute(
                    insert(tables.visits).prefix_with("or replace"), row | {"body": visit.model_dump_json()}
                )
            for number, document in (*news.checkpoints.items(), *news.exchanges.items()):
                documents.write(connection, run, number, document)
            for message, agent in news.mail:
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

    def unmerged(self, run: str | None = None) -> list[RunDetail]:
        """The finished runs whose work waits on a branch, but for those that were dismissed."""
        finished = (_runs.status == Status.FINISHED, _runs.dismissed.is_not(True))
        return self._details(*finished, _IS_UNMERGED, *equal_if_given(_runs.id, run))

    def successors(self, runs: Iterable[str]) -> dict[str, str]:
        """For each that has one, the newest follow-up or run of its ticket on the same branch. None was cancelled."""
        later = tables.runs.alias().c
        on_its_branch = func.json_extract(later.view, "$.branch") == func.json_extract(_runs.view, "$.branch")
        query = select(_runs.id, later.id).where(
            among(_runs.id, runs),
            or_(later.fork_of == _runs.id, later.ticket == _runs.ticket),
            later.created > _runs.created,
            later.status != Status.CANCELLED,
            on_its_branch,
        )
        with self._transaction() as connection:
            return dict(connection.execute(query.order_by(later.created)).tuples().all())

    def mark_ticket_done(self, run: str) -> None:
        with self._transaction() as connection:
            _move_ticket(connection, Column.DONE, _runs.id == run)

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

    def listing(
        self, project: str | None, team: str | None, limit: int, *, dismissed: bool, search: str = ""
    ) -> list[RunDetail]:
        # No index serves `is not`, which makes SQLite take the team's.
        listed = _runs.dismissed.is_not(True) if team else _runs.dismissed.is_(False)
        conditions = [*equal_if_given(_runs.project, project), *equal_if_given(_runs.team, team)]
        if not dismissed:
            conditions.append(listed)
        return self._details(*conditions, *map(_mentions, search.split()), limit=limit)

    def _details(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[RunDetail]:
        query = select(_runs.card, _runs.view, _runs.dismissed).where(*conditions).order_by(_runs.created.desc())
        with self._transaction() as connection:
            return [
                _detail(row.card, row.view, dismissed=row.dismissed) for row in connection.execute(query.limit(limit))
            ]

    def state(self, run: str) -> State:
        with self._transaction() as connection:
            body = connection.scalar(select(_states.body).where(_states.run == run))
        if not body:
            raise _no_run(run)
        return State.model_validate_json(body)

    def overrule(self, state: State, view: RunView, epochs: int) -> None:
        """Puts a state in place of that of every execution so far. Only while no service runs."""
        with self._transaction() as connection:
            _set_state(connection, state, view)
            connection.execute(update(tables.runs).where(_runs.id == state.run).values(epoch=_runs.epoch + epochs))

    def cast_doubt(self, run: str, doubt: str) -> None:
        """On the pass of a closed run, which no workflow records any more."""
        state = self.state(run)
        if doubt and state.closing and state.closing.judgement:
            state.closing.judgement = state.closing.judgement.unless(doubt)
            with self._transaction(will_write=True) as connection:
                view = RunView.model_validate_json(connection.scalar(select(_runs.view).where(_runs.id == run)) or "")
                _set_state(connection, state, view.judged(state.closing.judgement))

    def execution(self, run: str) -> tuple[int, str | None] | None:
        """The epoch and the Temporal run id of the execution that may act for the run."""
        with self._transaction() as connection:
            row = connection.execute(select(_runs.epoch, _runs.execution).where(_runs.id == run)).first()
        return (row.epoch, row.execution) if row else None

    def set_execution(self, run: str, epoch: int, execution: str) -> None:
        with self._transaction() as connection:
            connection.execute(update(tables.runs).where(_runs.id == run).values(epoch=epoch, execution=execution))

    def outdated(self) -> Sequence[str]:
        """The open runs whose executions an earlier version of the workflow began."""
        with self._transaction() as connection:
            return connection.scalars(select(_runs.id).where(IS_OPEN, _runs.workflow_version < WORKFLOW_VERSION)).all()

    def mark_upgraded(self, run: str) -> None:
        with self._transaction() as connection:
            connection.execute(update(tables.runs).where(_runs.id == run).values(workflow_version=WORKFLOW_VERSION))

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

    def visits(self, run: str, step: str | None = None, after: int = 0) -> Sequence[Visit]:
        conditions = (_visits.run == run, _visits.id > after, *equal_if_given(_visits.step, step))
        query = select(_visits.body).where(*conditions).order_by(_visits.id)
        with self._transaction() as connection:
            return [Visit.model_validate_json(body) for body in connection.scalars(query)]

    def visits_written_after(self, run: str, write: int) -> tuple[list[Visit], int]:
        """The visits that are new or have changed, and the number of the last write."""
        query = select(_visits.body, _WRITE_NUMBER).where(_visits.run == run, write < _WRITE_NUMBER)
        with self._transaction() as connection:
            rows = connection.execute(query.order_by(_visits.id)).all()
        return [Visit.model_validate_json(body) for body, _ in rows], max((row[1] for row in rows), default=write)
