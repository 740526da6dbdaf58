"""The schema as it is today. A change to it needs a migration."""

from typing import Any

from sqlalchemy import Boolean, Column, Float, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created", Text, nullable=False),
    Column("closed", Text),
    Column("project", Text, nullable=False),
    Column("team", Text(collation="nocase"), nullable=False),
    Column("status", Text, nullable=False),
    Column("dismissed", Boolean, nullable=False, default=False),
    Column("claimed", Text),
    Column("ticket", Text),
    Column("fork_of", Text),
    Column("epoch", Integer, nullable=False, default=0),
    Column("execution", Text),
    Column("card", Text, nullable=False),
    Column("view", Text, nullable=False),
    Column("workflow_version", Integer, nullable=False, server_default="0"),
    Index("runs_by_age", "created"),
    Index("runs_by_status", "status"),
    Index("runs_by_closing", "closed"),
    Index("runs_by_project", "project", "created"),
    Index("runs_by_team", "team", "created"),
    Index("runs_by_project_and_team", "project", "team", "created"),
    Index("listed_runs_by_age", "dismissed", "created"),
    Index("listed_runs_by_project", "project", "dismissed", "created"),
    Index("runs_by_source", "fork_of"),
    Index("runs_by_ticket", "ticket", "created"),
    Index(
        "one_live_run_per_ticket", "ticket", unique=True, sqlite_where=text("status not in ('finished', 'cancelled')")
    ),
)
states = Table(
    "states",
    metadata,
    Column("run", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
documents = Table(
    "documents",
    metadata,
    Column("run", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
entries = Table(
    "entries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Text, nullable=False),
    Column("seq", Integer),
    Column("body", Text, nullable=False),
    Index("entries_in_order", "run", "id"),
    Index("entries_once", "run", "seq", unique=True),
)
visits = Table(
    "visits",
    metadata,
    Column("run", Text, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("step", Text, nullable=False),
    Column("cycle", Integer, nullable=False),
    Column("body", Text, nullable=False),
)


def _tally_columns() -> list[Column[Any]]:
    return [
        Column("project", Text, nullable=False),
        Column("at", Text, nullable=False),
        Column("first_time", Boolean, nullable=False),
        Column("cycles", Integer, nullable=False),
        Column("seconds", Float, nullable=False),
        Column("tokens", Integer),
        Column("cost_usd", Float),
        Column("partial", Boolean, nullable=False),
    ]


# Tallies are kept in the order in which they are grouped, so statistics are one pass with no sorting.
run_tallies = Table(
    "run_tallies",
    metadata,
    Column("team", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("outcome", Text),
    Column("fate", Text, nullable=False),
    *_tally_columns(),
    # The digest goes by these, as they are never earlier than a digest that did not know of the change.
    Column("closing_seen", Text),
    Column("fate_seen", Text),
    Index("run_tallies_by_news", "fate_seen"),
    Index("run_tallies_by_run", "run", unique=True),
    Index("run_tallies_by_age", "at"),
    sqlite_with_rowid=False,
)
step_tallies = Table(
    "step_tallies",
    metadata,
    Column("team", Text, primary_key=True),
    Column("step", Text, primary_key=True),
    Column("provider", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    Column("role", Text, nullable=False),
    *_tally_columns(),
    Index("step_tallies_by_run", "run"),
    sqlite_with_rowid=False,
)
notes = Table(
    "notes",
    metadata,
    Column("run", Text, primary_key=True),
    Column("start", Integer, primary_key=True),
    Column("end", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("body", Text, nullable=False),
)
readers = Table(
    "readers",
    metadata,
    Column("run", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("read_to", Integer, nullable=False),
)
mail = Table(
    "mail",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Index("mail_once", "run", "agent", "message", unique=True),
    Index("mail_in_order", "run", "agent", "id"),
)
ports = Table(
    "ports",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("run", Text, nullable=False),
    Column("first", Integer, nullable=False),
)
projects = Table(
    "projects",
    metadata,
    Column("path", Text, primary_key=True),
    Column("at", Text, nullable=False),
    Column("forgotten", Boolean, nullable=False),
)
team_uses = Table(
    "team_uses",
    metadata,
    Column("project", Text, primary_key=True),
    Column("team", Text, primary_key=True),
    Column("at", Text, nullable=False),
)
devices = Table(
    "devices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("subscription", Text),
)
notices = Table(
    "notices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("run", Text),
    Column("body", Text, nullable=False),
    Column("read", Boolean, nullable=False, default=False),
    Index("notices_once", "key", unique=True),
    Index("notices_by_run", "run"),
    Index("notices_by_reading", "read"),
)
deliveries = Table(
    "deliveries",
    metadata,
    Column("notice", Integer, primary_key=True),
    Column("receiver", Text, primary_key=True),
    Column("tries", Integer, nullable=False),
    Column("due", Float),
    Column("problem", Text),
    Index("deliveries_owed", "receiver", "due", sqlite_where=text("due is not null")),
)
tickets = Table(
    "tickets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("column", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("position", Integer, nullable=False, server_default="0"),
    Index("tickets_once", "project", "key", unique=True),
    Index("tickets_in_order", "project", "position"),
    sqlite_autoincrement=True,  # runs name their tickets, so a deleted one's number is never used again
)
batches = Table(
    "batches",
    metadata,
    Column("project", Text, primary_key=True),
    Column("over", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)
triggers = Table(
    "triggers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
firings = Table(
    "firings",
    metadata,
    Column("trigger", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("delivery", Text),
    Column("at", Float, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("task", Text),
    Column("body", Text, nullable=False),
    Index("firings_by_age", "trigger", "at"),
    Index("firings_by_delivery", "trigger", "delivery"),
    Index("firings_pending", "at", sqlite_where=text("task is not null")),
)
