"""Photos and their files."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("photos", sa.Column("damage", sa.Text()))
    op.create_index("photos_by_damage", "photos", ["damage"])
    op.add_column(
        "failures", sa.Column("dismissed", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("sources", sa.Column("details", sa.JSON()))
    op.add_column("sources", sa.Column("root", sa.LargeBinary()))
    op.add_column("sources", sa.Column("mount", sa.LargeBinary()))
    op.add_column("sources", sa.Column("alternate", sa.Text()))
    op.add_column("sources", sa.Column("imprints", sa.JSON()))
    op.create_index("sources_by_alternate", "sources", ["alternate"])
    _date_batches()
    _admit_items()


def _admit_items() -> None:
    """Items may have the same bytes. SQLite cannot drop a constraint, so its column is renamed."""
    op.execute("ALTER TABLE photos RENAME COLUMN digest TO identity")
    op.add_column("photos", sa.Column("digest", sa.Text(), nullable=False, server_default=""))
    op.add_column("photos", sa.Column("item", sa.Text()))
    op.execute("UPDATE photos SET digest = identity")
    op.create_index("photos_by_digest", "photos", ["digest"])
    op.create_index("photos_by_item", "photos", ["item"], unique=True)


def _date_batches() -> None:
    """When a batch without a period was made is not known, so it counts as made now."""
    date = sa.Column(
        "date", sa.DateTime(), nullable=False, server_default="1970-01-01 00:00:00.000000"
    )
    op.add_column("batches", date)
    batches = sa.table(
        "batches", sa.column("id"), sa.column("origin"), sa.column("date", sa.DateTime)
    )
    connection, now = op.get_bind(), datetime.now()
    dates = []
    for id, origin in connection.execute(sa.select(batches.c.id, batches.c.origin)):
        kind, _, start = origin.partition(":")
        dates.append({"of": id, "date": datetime.fromisoformat(start) if kind == "period" else now})
    if dates:
        connection.execute(batches.update().where(batches.c.id == sa.bindparam("of")), dates)
    op.create_index("batches_by_date_id", "batches", ["date", "id"])
