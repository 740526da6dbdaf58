"""Threads write to the history too, as when many items start at once."""

from concurrent.futures import ThreadPoolExecutor

from teamrun.store.history.database import Database
from teamrun.store.history.workspaces import Workspaces


def test_writers_that_read_first_wait_for_one_another(tmp_path):
    workspaces = Workspaces(Database(tmp_path / "history.db"))
    with ThreadPoolExecutor(4) as pool:
        ranges = list(pool.map(lambda number: workspaces.ports("run", f"/item-{number}"), range(60)))
    assert len(set(ranges)) == 60
