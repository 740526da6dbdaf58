"""Which run has each workspace, and the ports that go with it. A run's last record frees them."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select, update

from teamrun.domain.run.state import Status
from teamrun.store.history import tables
from teamrun.store.history.database import Database
from teamrun.store.history.runs import IS_OPEN

_runs = tables.runs.c
_AT_WORK = [status for status in Status if not (status.closed or status is Status.AWAITING_FINALIZATION)]
PORTS_PER_WORKSPACE = 20
PORT_RANGES = range(21_000, 32_000, PORTS_PER_WORKSPACE)


class Workspaces:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def claim(self, run: str, workspace: str, *, share: bool) -> str | None:
        """Take the workspace, or return the run that is at work there."""
        with self._transaction(will_write=True) as connection:
            holders = connection.scalars(
                select(_runs.id).where(_runs.claimed == workspace, _runs.status.in_(_AT_WORK))
            ).all()
            if holders and not share and run not in holders:
                return str(holders[0])
            connection.execute(update(tables.runs).where(_runs.id == run).values(claimed=workspace))
        return None

    def open_in(self, workspace: str) -> Sequence[str]:
        """The open runs that have the workspace."""
        with self._transaction() as connection:
            return connection.scalars(select(_runs.id).where(IS_OPEN, _runs.claimed == workspace)).all()

    def shared_with(self, run: str, workspace: str) -> Sequence[str]:
        """The other runs that have had the workspace since this one began."""
        with self._transaction() as connection:
            began = connection.scalar(select(_runs.created).where(_runs.id == run))
            others = select(_runs.id).where(_runs.id != run, _runs.claimed == workspace)
            return connection.scalars(others.where(IS_OPEN).union(others.where(_runs.closed > began))).all()

    def free_ports(self, workspace: str) -> None:
        with self._transaction() as connection:
            connection.execute(delete(tables.ports).where(tables.ports.c.workspace == workspace))

    def ports(self, run: str, workspace: str) -> range:
        with self._transaction(will_write=True) as connection:
            taken = {row.workspace: row.first for row in connection.execute(select(tables.ports))}
            if workspace not in taken:
                used = set(taken.values())
                taken[workspace] = next((first for first in PORT_RANGES if first not in used), PORT_RANGES[-1])
                connection.execute(
                    insert(tables.ports), {"workspace": workspace, "run": run, "first": taken[workspace]}
                )
        return range(taken[workspace], taken[workspace] + PORTS_PER_WORKSPACE)
