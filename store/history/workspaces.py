"""Which run has each workspace, and the ports that go with it. A run's last record frees them."""

from sqlalchemy import insert, select, update

from teamrun.domain.run.state import Status
from teamrun.store.history import tables
from teamrun.store.history.database import Database

_runs = tables.runs.c
_AT_WORK = [status for status in Status if not (status.closed or status is Status.AWAITING_FINALIZATION)]
PORTS_PER_WORKSPACE = 20
PORT_RANGES = range(21_000, 32_000, PORTS_PER_WORKSPACE)


class Workspaces:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def claim(self, run: str, workspace: str, *, share: bool) -> str | None:
        """Take the workspace, or return the run that is at work there."""
        with self._transaction() as connection:
            holders = connection.scalars(
                select(_runs.id).where(_runs.claimed == workspace, _runs.status.in_(_AT_WORK))
            ).all()
            if holders and not share and run not in holders:
                return str(holders[0])
            connection.execute(update(tables.runs).where(_runs.id == run).values(claimed=workspace))
        return None

    def ports(self, run: str, workspace: str) -> range:
        with self._transaction() as connection:
            taken = {row.workspace: row.first for row in connection.execute(select(tables.ports))}
            if workspace not in taken:
                used = set(taken.values())
                taken[workspace] = next((first for first in PORT_RANGES if first not in used), PORT_RANGES[-1])
                connection.execute(
                    insert(tables.ports), {"workspace": workspace, "run": run, "first": taken[workspace]}
                )
        return range(taken[workspace], taken[workspace] + PORTS_PER_WORKSPACE)
