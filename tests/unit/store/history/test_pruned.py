"""A run may be pruned between the moment that it is named and the moment that it is read."""

import pytest

from teamrun.domain.errors import NotFoundError
from teamrun.store.history.database import Database
from teamrun.store.history.runs import Runs


def test_a_run_that_is_gone_is_not_found(tmp_path):
    runs = Runs(Database(tmp_path / "history.db"))
    assert runs.details(["gone"]) == []
    with pytest.raises(NotFoundError, match='no run "gone"'):
        runs.detail("gone")
