"""The tallies of runs and their steps, and their sums."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Integer, Table, delete, exists, func, insert, select

from teamrun.domain.insights.stats import Day, Outcomes, Stats, StepSums, Sums, compile_stats
from teamrun.domain.insights.tallies import Fate, RunTally
from teamrun.domain.run.state import Outcome
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_runs, _tallies, _steps = tables.runs.c, tables.run_tallies.c, tables.step_tallies.c
_SUMS = len(fields(Sums))
_OUTCOMES = [func.count().filter(_tallies.outcome.is_(outcome)) for outcome in (*Outcome, None)]
SETTLING = timedelta(minutes=1)
"""A CLI may report its last reply after its run has closed."""


@dataclass(frozen=True)
class Selection:
    project: str | None = None
    team: str | None = None
    since: datetime | None = None

    def conditions(self, table: Table) -> list[ColumnElement[bool]]:
        """They are written so that no index serves them: SQLite then reads the table once, in its own order."""
        conditions = [table.c.project == self.project] if self.project else []
        conditions += [table.c.team.collate("nocase") == self.team] if self.team else []
        return conditions + ([table.c.at.concat("") > _text(self.since)] if self.since else [])


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()


def _sums(table: Table) -> list[ColumnElement[Any]]:
    """In the order of `Sums`."""

    def total(name: str) -> ColumnElement[Any]:
        return func.coalesce(func.sum(table.c[name], type_=Integer), 0)

    return [
        *(func.count(), total("first_time"), total("cycles"), total("seconds")),
        *(total("tokens"), func.count(table.c.tokens), total("cost_usd"), func.count(table.c.cost_usd)),
        total("partial"),
    ]


def _outcomes(counts: Sequence[int]) -> Outcomes:
    return Outcomes(**dict(zip((*Outcome, "cancelled"), counts, strict=True)))


def _step_sums(team: str, step: str, provider: str, model: str, role: str, *sums: int) -> StepSums:
    return StepSums(team, step, provider, model, role, Sums(*sums))


def _closed_within(since: datetime, until: datetime) -> list[ColumnElement[bool]]:
    return [_tallies.at > _text(since), _tallies.at <= _text(until), _tallies.fate != Fate.OPEN]


class Tallies:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def put(self, run: str, tally: RunTally | None) -> None:
        """None takes the run out, as when it has been sent back to work."""
        with self._transaction(will_write=True) as connection:
            for table in (tables.run_tallies, tables.step_tallies):
                connection.execute(delete(table).where(table.c.run == run))
            if not (tally and connection.scalar(select(_runs.id).where(_runs.id == run))):  # it may have been pruned
                return
            shared = {"run": run, "project": tally.project, "team": tally.team, "at": _text(tally.at)}
            connection.execute(insert(tables.run_tallies), tally.model_dump(by_alias=False, exclude={"steps"}) | shared)
            if rows := [step.model_dump(by_alias=False) | shared for step in tally.steps]:
                connection.execute(insert(tables.step_tallies), rows)

    def closed_at(self, run: str) -> datetime | None:
        with self._transaction() as connection:
            closed = connection.scalar(select(_runs.closed).where(_runs.id == run))
        return datetime.fromisoformat(closed) if closed else None

    def in_doubt(self) -> set[str]:
        """The runs that a service may have stopped before tallying: open ones, and the last to close."""
        with self._transaction() as connection:
            last = connection.scalar(select(func.max(_tallies.at)).where(_tallies.fate != Fate.OPEN))
            since = _text(datetime.fromisoformat(last) - SETTLING) if last else ""
            tallied = exists().where(_tallies.run == _runs.id, _tallies.fate != Fate.OPEN)
            missing = connection.scalars(select(_runs.id).where(~tallied))
            return {*missing, *connection.scalars(select(_runs.id).where(_runs.closed > since))}

    def stats(self, selection: Selection) -> Stats:
        of_runs, of_steps = selection.conditions(tables.run_tallies), selection.conditions(tables.step_tallies)
        day, step = func.date(_tallies.at, "localtime"), (_steps.team, _steps.step, _steps.provider, _steps.model)
        teams = select(_tallies.team, *_sums(tables.run_tallies), *_OUTCOMES).where(*of_runs).group_by(_tallies.team)
        steps = select(*step, _steps.role, *_sums(tables.step_tallies)).where(*of_steps).group_by(*step)
        days = select(day, func.sum(_tallies.cost_usd), *_OUTCOMES).where(*of_runs).group_by(day).order_by(day)
        with self._transaction() as connection:
            return compile_stats(
                {team: (Sums(*row[:_SUMS]), _outcomes(row[_SUMS:])) for team, *row in connection.execute(teams)},
                [_step_sums(*row) for row in connection.execute(steps)],
                [
                    Day(day=date.fromisoformat(at), cost_usd=cost, outcomes=_outcomes(counts))
                    for at, cost, *counts in connection.execute(days)
                ],
            )

    def closed_within(self, since: datetime, until: datetime) -> dict[Fate, Sums]:
        query = select(_tallies.fate, *_sums(tables.run_tallies)).where(*_closed_within(since, until))
        with self._transaction() as connection:
            return {Fate(fate): Sums(*sums) for fate, *sums in connection.execute(query.group_by(_tallies.fate))}

    def newest(self, fate: Fate, since: datetime, until: datetime, count: int) -> Sequence[str]:
        query = select(_tallies.run).where(*_closed_within(since, until), _tallies.fate == fate)
        with self._transaction() as connection:
            return connection.scalars(query.order_by(_tallies.at.desc()).limit(count)).all()
