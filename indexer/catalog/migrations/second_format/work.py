"""The work owed."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    _keep_receipts()


def _keep_receipts() -> None:
    op.create_table(
        "receipts",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("made", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "key", name="receipts_key"),
    )
    op.create_index("receipts_by_made", "receipts", ["made"])
