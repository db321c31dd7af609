"""Photos and their files."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("photos", sa.Column("damage", sa.Text()))
    op.create_index("photos_by_damage", "photos", ["damage"])
    op.add_column(
        "failures", sa.Column("dismissed", sa.Boolean(), nullable=False, server_default=sa.false())
    )
