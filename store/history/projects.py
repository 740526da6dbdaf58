"""The user's projects: those that had a run and those added, less those forgotten since."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select, update

from teamrun.domain.model import Model
from teamrun.store.history import tables
from teamrun.store.history.database import Database, equal_if_given

_projects, _uses, _runs = tables.projects.c, tables.team_uses.c, tables.runs.c


class Project(Model):
    path: str
    name: str
    last_used: datetime
    missing: bool
    """Whether the project's folder is gone."""


def _mark(connection: Connection, project: str, at: datetime, *, forgotten: bool = False) -> None:
    row = {"path": project, "at": at.isoformat(), "forgotten": forgotten}
    connection.execute(insert(tables.projects).prefix_with("or replace"), row)


def note_run(connection: Connection, project: str, team: str, at: datetime) -> None:
    _mark(connection, project, at)
    row = {"project": project, "team": team, "at": at.isoformat()}
    connection.execute(insert(tables.team_uses).prefix_with("or replace"), row)


def _described(path: str, at: datetime | str) -> Project:
    return Project(path=path, name=Path(path).name, last_used=at, missing=not Path(path).is_dir())


class Projects:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def listing(self) -> list[Project]:
        """The projects, last used first."""
        query = select(_projects.path, _projects.at).where(~_projects.forgotten).order_by(_projects.at.desc())
        with self._transaction() as connection:
            return [_described(path, at) for path, at in connection.execute(query)]

    def add(self, project: Path) -> Project:
        with self._transaction() as connection:
            _mark(connection, str(project), now := datetime.now(UTC))
        return _described(str(project), now)

    def forget(self, project: str) -> None:
        """Takes a project off the list. Its files and its runs stay."""
        with self._transaction() as connection:
            _mark(connection, project, datetime.now(UTC), forgotten=True)

    def team_uses(self, project: Path | None) -> dict[str, datetime]:
        """When each team last ran, by its name: in that project, or in any."""
        query = select(_uses.team, func.max(_uses.at)).where(
            *equal_if_given(_uses.project, str(project) if project else None)
        )
        with self._transaction() as connection:
            return {team: datetime.fromisoformat(at) for team, at in connection.execute(query.group_by(_uses.team))}

    def last_runs(self, project: str, count: int) -> Sequence[str]:
        query = select(_runs.id).where(_runs.project == project).order_by(_runs.created.desc()).limit(count)
        with self._transaction() as connection:
            return connection.scalars(query).all()

    def move(self, old: str, new: str) -> None:
        """Moves a project with its runs, tickets, batch and triggers. A run's workspace stays as it was recorded."""
        documents, triggers = tables.documents.c, tables.triggers.c
        inputs = (documents.kind == "inputs", documents.run.in_(select(_runs.id).where(_runs.project == old)))
        with self._transaction() as connection:
            body = func.json_set(documents.body, "$.folder", new)
            connection.execute(update(tables.documents).where(*inputs).values(body=body))
            for table, changes in (
                (tables.runs, {"view": func.json_set(_runs.view, "$.project", new)}),
                (tables.tickets, {"body": func.json_set(tables.tickets.c.body, "$.project", new)}),
                (tables.batches, {"body": func.json_set(tables.batches.c.body, "$.project", new)}),
                *((table, {}) for table in (tables.team_uses, tables.run_tallies, tables.step_tallies)),
            ):
                of_old = update(table).prefix_with("or ignore").where(table.c.project == old)
                connection.execute(of_old.values(project=new, **changes))
            its_triggers = update(tables.triggers).where(func.json_extract(triggers.body, "$.project") == old)
            connection.execute(its_triggers.values(body=func.json_set(triggers.body, "$.project", new)))
            connection.execute(delete(tables.projects).where(_projects.path == old))
            _mark(connection, new, datetime.now(UTC))
