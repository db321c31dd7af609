"""The second format.

Columns are changed in place, never in Alembic's batch mode. That drops the old table on SQLite,
which would delete every row that refers to it.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("features", sa.Column("regions", sa.LargeBinary()))
    op.add_column("photos", sa.Column("damage", sa.Text()))
