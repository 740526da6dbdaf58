"""A backup that a release made is restored."""

import tarfile
from contextlib import closing

import pytest

from teamrun.store.backups import restore
from teamrun.store.history.database import Database
from teamrun.store.history.runs import Runs
from teamrun.store.home import Home
from tests.integration.upgrade.samples import EVERY_SAMPLE, unpack


@pytest.mark.parametrize("sample", EVERY_SAMPLE, ids=lambda path: path.name)
def test_a_released_history_comes_back_with_its_open_runs_paused(sample, tmp_path):
    old, new, backup = Home(tmp_path / "old"), Home(tmp_path / "new"), sample
    if sample.suffix == ".sql":
        unpack(sample, old, tmp_path)
        with tarfile.open(backup := tmp_path / "backup.tar.gz", "w:gz") as archive:
            archive.add(old.private, "private")

    restored = restore(new, backup, tmp_path / "host.lock", {})

    with closing(Database(new.history)) as database:
        runs = Runs(database)
        listed = runs.listing(None, None, 100, dismissed=True)
        assert {run.team: run.status for run in listed if run.status != "paused"} == {"Finished": "finished"}
        assert {run.id for run in listed if runs.state(run.id).paused} == set(restored.paused) == set(runs.outdated())
        assert len(listed) == restored.runs >= 3
