"""The newest runs, read with no service and no heavy import, as shell completion must be."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

MOST = 30


class RecentRun(NamedTuple):
    id: str
    team: str
    task: str


def recent_runs(database: Path, project: Path | None, prefix: str) -> list[RecentRun]:
    """Those of the project that are listed, or any that begin with the prefix. Empty if they cannot be read."""
    listed = "dismissed = 0 and project = :project" if project else "dismissed = 0"
    where = "id between :prefix and :prefix || '~'" if prefix else listed
    query = f"select id, team, json_extract(card, '$.task') from runs where {where} order by created desc limit {MOST}"  # noqa: S608 - fixed texts
    with (
        suppress(sqlite3.Error, UnicodeError),
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=0.2)) as opened,
    ):
        return [RecentRun(*row) for row in opened.execute(query, {"project": str(project), "prefix": prefix})]
    return []
