"""A backup that a release made is restored."""

import sqlite3
import tarfile
from contextlib import closing

import pytest

from teamrun.store.backups import restore
from teamrun.store.history.database import Database
from teamrun.store.history.runs import Runs
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from tests.integration.upgrade.record import SAMPLES


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.sql")), ids=lambda path: path.stem)
def test_a_released_history_comes_back_with_its_open_runs_paused(sample, tmp_path):
    old, new, backup = Home(tmp_path / "old"), Home(tmp_path / "new"), tmp_path / "backup.tar.gz"
    old.create()
    Keys(old).create()
    with closing(sqlite3.connect(old.history)) as database:
        database.executescript(sample.read_text())
    with tarfile.open(backup, "w:gz") as archive:
        archive.add(old.private, "private")

    restored = restore(new, backup, tmp_path / "host.lock", {})

    with closing(Database(new.history)) as database:
        runs = Runs(database)
        listed = runs.listing(None, None, 10, dismissed=True)
        assert [run.status for run in listed] == ["paused", "paused", "finished"]
        assert {run.id for run in listed if runs.state(run.id).paused} == set(restored.paused)
