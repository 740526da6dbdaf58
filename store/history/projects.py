"""The user's projects: those that had a run and those added, less those forgotten since."""

from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import func, insert, select

from teamrun.domain.model import Model
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_runs = tables.runs.c


class Project(Model):
    path: str
    name: str
    last_used: datetime
    missing: bool
    """Its folder is gone."""


class Projects:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def listing(self) -> list[Project]:
        """Last used first."""
        with self._transaction() as connection:
            runs = connection.execute(select(_runs.project, func.max(_runs.created)).group_by(_runs.project)).all()
            marks = connection.execute(select(tables.projects)).all()
        events = sorted([*((at, path, False) for path, at in runs), *((m.at, m.path, m.forgotten) for m in marks)])
        last = {path: None if forgotten else at for at, path, forgotten in events}
        found = (
            Project(path=path, name=Path(path).name, last_used=at, missing=not Path(path).is_dir())
            for path, at in last.items()
            if at
        )
        return sorted(found, key=lambda project: project.last_used, reverse=True)

    def add(self, project: Path) -> Project:
        self._mark(str(project), forgotten=False)
        return next(each for each in self.listing() if each.path == str(project))

    def forget(self, project: str) -> None:
        """Its files and its runs stay."""
        self._mark(project, forgotten=True)

    def _mark(self, project: str, *, forgotten: bool) -> None:
        row = {"path": project, "at": datetime.now(UTC).isoformat(), "forgotten": forgotten}
        with self._transaction() as connection:
            connection.execute(insert(tables.projects).prefix_with("or replace"), row)

    def team_uses(self, project: Path | None) -> dict[str, datetime]:
        """When each team last ran, by its name: in that project, or in any."""
        query = select(_runs.team, func.max(_runs.created)).where(*[_runs.project == str(project)] * bool(project))
        with self._transaction() as connection:
            return {team: datetime.fromisoformat(at) for team, at in connection.execute(query.group_by(_runs.team))}
