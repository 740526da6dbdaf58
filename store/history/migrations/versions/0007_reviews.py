"""A review holds no snapshot."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.execute("update documents set body = json_remove(body, '$.snapshot') where kind = 'review'")
