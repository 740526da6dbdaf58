"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "documents",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "kind", "key"),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("entries_in_order", "entries", ["run", "id"], unique=False)
    op.create_index("entries_once", "entries", ["run", "seq"], unique=True)
    op.create_table(
        "mail",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("mail_once", "mail", ["run", "agent", "message"], unique=True)
    op.create_index("mail_in_order", "mail", ["run", "agent", "id"])
    op.create_table(
        "notes",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "start"),
    )
    op.create_table(
        "ports",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("workspace"),
    )
    op.create_table(
        "readers",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("read_to", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("run", "agent"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("closed", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("team", sa.Text(collation="nocase"), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.Column("claimed", sa.Text(), nullable=True),
        sa.Column("ticket", sa.Text(), nullable=True),
        sa.Column("fork_of", sa.Text(), nullable=True),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("execution", sa.Text(), nullable=True),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("view", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("runs_by_age", "runs", ["created"], unique=False)
    op.create_index("runs_by_project", "runs", ["project", "created"], unique=False)
    op.create_index("runs_by_status", "runs", ["status"], unique=False)
    op.create_index("runs_by_closing", "runs", ["closed"])
    op.create_index("runs_by_team", "runs", ["team", "created"])
    op.create_index("runs_by_project_and_team", "runs", ["project", "team", "created"])
    op.create_index("listed_runs_by_age", "runs", ["dismissed", "created"])
    op.create_index("listed_runs_by_project", "runs", ["project", "dismissed", "created"])
    op.create_index("runs_by_source", "runs", ["fork_of"])
    op.create_table(
        "visits",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("cycle", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "id"),
    )
    _create_for_the_page()
    _create_for_the_backlog()


def _create_for_the_page() -> None:
    op.create_table(
        "projects",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("forgotten", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "team_uses",
        sa.Column("project", sa.Text(), primary_key=True),
        sa.Column("team", sa.Text(), primary_key=True),
        sa.Column("at", sa.Text(), nullable=False),
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("subscription", sa.Text(), nullable=True),
    )
    op.create_table(
        "notices",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("read", sa.Boolean(), nullable=False),
    )
    op.create_index("notices_once", "notices", ["key"], unique=True)
    op.create_index("notices_by_run", "notices", ["run"])
    op.create_index("notices_by_reading", "notices", ["read"])
    op.create_table(
        "deliveries",
        sa.Column("notice", sa.Integer(), primary_key=True),
        sa.Column("receiver", sa.Text(), primary_key=True),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due", sa.Float(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
    )
    op.create_index("deliveries_owed", "deliveries", ["receiver", "due"], sqlite_where=sa.text("due is not null"))


def _create_for_the_backlog() -> None:
    op.create_index("runs_by_ticket", "runs", ["ticket", "created"])
    live = sa.text("status not in ('finished', 'cancelled')")
    op.create_index("one_live_run_per_ticket", "runs", ["ticket"], unique=True, sqlite_where=live)
    op.create_table(
        "tickets",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("column", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("tickets_once", "tickets", ["project", "key"], unique=True)
    op.create_index("tickets_in_order", "tickets", ["project", "id"])
    op.create_table(
        "batches",
        sa.Column("project", sa.Text(), primary_key=True),
        sa.Column("over", sa.Boolean(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "triggers",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "firings",
        sa.Column("trigger", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("delivery", sa.Text(), nullable=True),
        sa.Column("at", sa.Float(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_index("firings_by_age", "firings", ["trigger", "at"])
    op.create_index("firings_by_delivery", "firings", ["trigger", "delivery"])
    op.create_index("firings_pending", "firings", ["at"], sqlite_where=sa.text("task is not null"))
