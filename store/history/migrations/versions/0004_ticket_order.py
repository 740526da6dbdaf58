"""Tickets get a position, so that they can be put in any order. They start out oldest first."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("tickets", sa.Column("position", sa.Integer(), nullable=False, server_default="0"))
    op.execute("update tickets set position = id")
    op.drop_index("tickets_in_order", "tickets")
    op.create_index("tickets_in_order", "tickets", ["project", "position"])
