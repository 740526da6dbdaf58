"""What no recorded backup holds."""

import json

from sqlalchemy import create_engine, insert

from teamrun.domain.feedback import Review
from teamrun.store.history import tables
from teamrun.store.history.database import Database, migrate
from teamrun.store.history.documents import Documents


def test_a_review_that_was_stored_with_a_snapshot_opens(tmp_path):
    stored = {"id": "1", "at": "2027-01-01T00:00:00Z", "text": "Round it.", "snapshot": None}
    engine = create_engine(f"sqlite:///{tmp_path}/history.db")
    with engine.begin() as connection:
        migrate(connection, "0006")
        connection.execute(
            insert(tables.documents), {"run": "r", "kind": "review", "key": "1", "body": json.dumps(stored)}
        )
    engine.dispose()
    assert Documents(Database(tmp_path / "history.db")).get("r", Review, "1").text == "Round it."
