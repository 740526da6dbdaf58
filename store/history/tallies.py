"""The tallies of runs and their steps, and their sums."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Integer, Row, Table, delete, exists, func, insert, select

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


def _within(moment: ColumnElement[str], since: datetime, until: datetime) -> ColumnElement[bool]:
    return (moment > _text(since)) & (moment <= _text(until))


def _seen(fate: Fate, before: Row[Any] | None) -> dict[str, str]:
    """When the run was first tallied as closed, and with this fate."""
    if fate is Fate.OPEN:
        return {}
    now = _text(datetime.now(UTC))
    if not before or before.fate == Fate.OPEN:
        return {"closing_seen": now, "fate_seen": now}
    return {"closing_seen": before.closing_seen, "fate_seen": before.fate_seen if before.fate == fate else now}


class Tallies:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def put(self, run: str, tally: RunTally | None) -> None:
        """None takes the run out, as when it has been sent back to work."""
        with self._transaction(will_write=True) as connection:
            before = connection.execute(select(tables.run_tallies).where(_tallies.run == run)).first()
            for table in (tables.run_tallies, tables.step_tallies):
                connection.execute(delete(table).where(table.c.run == run))
            if not (tally and connection.scalar(select(_runs.id).where(_runs.id == run))):  # it may have been pruned
                return
            shared = {"run": run, "project": tally.project, "team": tally.team, "at": _text(tally.at)}
            own = tally.model_dump(by_alias=False, exclude={"steps"}) | _seen(tally.fate, before)
            connection.execute(insert(tables.run_tallies), own | shared)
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

    def closed_within(self, since: datetime, until: datetime) -> Sums:
        indexed = _tallies.fate_seen > _text(since)  # no fate is seen before the closing
        query = select(*_sums(tables.run_tallies)).where(indexed, _within(_tallies.closing_seen, since, until))
        with self._transaction() as connection:
            return Sums(*connection.execute(query).one())

    def fates_within(self, since: datetime, until: datetime) -> Counter[Fate]:
        """Also of runs that closed earlier, such as one whose branch was merged weeks later."""
        query = select(_tallies.fate, func.count()).where(_within(_tallies.fate_seen, since, until))
        with self._transaction() as connection:
            return Counter({Fate(fate): count for fate, count in connection.execute(query.group_by(_tallies.fate))})

    def newest(self, fate: Fate, since: datetime, until: datetime, count: int) -> Sequence[str]:
        query = select(_tallies.run).where(_within(_tallies.fate_seen, since, until), _tallies.fate == fate)
        with self._transaction() as connection:
            return connection.scalars(query.order_by(_tallies.fate_seen.desc()).limit(count)).all()
