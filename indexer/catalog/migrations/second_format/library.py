"""Photos and their files."""

import os
import re
from collections import defaultdict
from datetime import datetime

import sqlalchemy as sa
from alembic import op

# The highest folder that someone is likely to have added, on the way to a file.
_TOP = re.compile(
    rb"(/(home|Users|(run/)?media)/[^/]+|/(mnt|Volumes|srv|tmp|var)|\w:(\\Users\\[^\\]+)?|\\|)"
    rb"([/\\][^/\\]+(?=[/\\]))?"
)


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
    _guess_roots()
    _owe_reading()


def _guess_roots() -> None:
    """Format 0001 did not note which folders were added. The next scan of one corrects this."""
    connection, folders = op.get_bind(), defaultdict(list)
    unlisted = sa.text("""
        SELECT owner, location, path FROM sources WHERE NOT EXISTS (
            SELECT 1 FROM sources AS listed
            WHERE listed.photo_id = sources.photo_id AND listed.manifest IS NOT NULL
        )
    """)
    for owner, location, stored in connection.execute(unlisted):
        if os.path.isabs(path := bytes(stored)) and (top := _TOP.match(path)):  # noqa: PTH117
            folders[owner, top[0]].append((location, os.path.dirname(path)))  # noqa: PTH120
    one = sa.text("UPDATE sources SET root = :root WHERE owner = :owner AND location = :location")
    for (owner, _), files in folders.items():
        root = os.path.commonpath([folder for _, folder in files])
        connection.execute(one, [{"root": root, "owner": owner, "location": at} for at, _ in files])


def _owe_reading() -> None:
    op.execute("""
        INSERT INTO jobs
            (stage, subject, owner, batch_id, position, urgency, revision, attempts, not_before)
        SELECT 'read', CAST(id AS TEXT), owner, batch_id, id, 2, 0, 0, 0 FROM photos
        WHERE standing <> 'reference'
    """)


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
