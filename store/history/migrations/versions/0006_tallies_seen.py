"""Tallies say when a run was seen to close and to meet its fate, so that the digest tells of a late merge."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_WAITING = """
update run_tallies set fate = 'unmerged' where fate = 'unlanded' and run in (
    select run from documents where kind = 'landing' and not coalesce(json_extract(body, '$.deleted'), 0)
)
"""


def upgrade() -> None:
    for name in ("closing_seen", "fate_seen"):
        op.add_column("run_tallies", sa.Column(name, sa.Text()))
    op.execute("update run_tallies set closing_seen = at, fate_seen = at where fate != 'open'")
    op.execute(_WAITING)
    op.create_index("run_tallies_by_news", "run_tallies", ["fate_seen"])
