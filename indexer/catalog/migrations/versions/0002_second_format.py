"""The second format.

Columns are changed in place, never in Alembic's batch mode. That drops the old table on SQLite,
which would delete every row that refers to it.
"""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_ID_COLUMNS = {
    "batches": ["id"],
    "photos": ["id", "batch_id"],
    "sources": ["photo_id"],
    "corrections": ["photo_id"],
    "statements": ["photo_id"],
    "features": ["photo_id"],
    "rankings": ["photo_id"],
    "failures": ["id", "photo_id"],
    "jobs": ["batch_id"],
    "edits": ["id"],
    "tokens": ["id"],
    "login_attempts": ["id"],
}


def upgrade() -> None:
    _widen_ids()
    op.add_column("features", sa.Column("regions", sa.LargeBinary()))
    op.add_column("photos", sa.Column("damage", sa.Text()))
    op.create_index("photos_by_damage", "photos", ["damage"])
    op.add_column(
        "failures", sa.Column("dismissed", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    _move_consent_to_photos()
    _end_removed_users_sharing()
    # It is filled once the tables are in their latest form.
    op.create_table(
        "owners",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="owners_key"),
    )
    _keep_receipts()
    _keep_edits_by_photo()
    _owe_regions()


def _widen_ids() -> None:
    """SQLite's have had 64 bits all along."""
    connection = op.get_bind()
    if connection.dialect.name != "postgresql":
        return
    for table, columns in _ID_COLUMNS.items():
        # One statement for each table, since each writes the whole table anew.
        changes = ", ".join(f"ALTER COLUMN {column} TYPE bigint" for column in columns)
        op.execute(f"ALTER TABLE {table} {changes}")
        if "id" in columns:
            sequence = connection.scalar(sa.select(sa.func.pg_get_serial_sequence(table, "id")))
            op.execute(f"ALTER SEQUENCE {sequence} AS bigint")


def _move_consent_to_photos() -> None:
    op.add_column("photos", sa.Column("shared_in", _ID))
    op.add_column("sources", sa.Column("shared", sa.Boolean()))
    op.execute("""
        UPDATE photos SET shared_in = batch_id
        WHERE standing = 'listed' AND batch_id IN (SELECT id FROM batches WHERE shared)
    """)
    op.drop_column("batches", "shared")
    op.create_index("photos_by_shared_in", "photos", ["shared_in"])
    op.create_index("photos_by_batch_id_shared_in", "photos", ["batch_id", "shared_in"])


def _end_removed_users_sharing() -> None:
    """An owner who uploaded had an account, and so had the default one, unless that is "me".

    Other owners without an account may come from a manifest, whose word stands.
    """
    connection = op.get_bind()
    facts = sa.table("facts", sa.column("name"), sa.column("value", sa.JSON))
    default = connection.scalar(sa.select(facts.c.value).where(facts.c.name == "default_owner"))
    removed = sa.text("""
        UPDATE photos SET shared_in = NULL
        WHERE shared_in IS NOT NULL AND owner <> 'me' AND owner NOT IN (SELECT name FROM users)
        AND (
            owner = :default
            OR owner IN (SELECT owner FROM sources WHERE substr(path, 1, 7) = :uploads)
        )
    """)
    connection.execute(removed, {"default": default, "uploads": b"uploads"})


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


def _keep_edits_by_photo() -> None:
    op.add_column("edits", sa.Column("action", sa.JSON()))
    op.add_column("edits", sa.Column("undone_by", _ID))
    op.create_table(
        "backlog",
        sa.Column("edit_id", _ID, nullable=False),
        sa.Column("photo_id", _ID, nullable=False),
        sa.PrimaryKeyConstraint("edit_id", "photo_id", name="backlog_key"),
    )
    op.create_index("backlog_by_photo_id", "backlog", ["photo_id"])
    replacements = op.create_table(
        "replacements",
        sa.Column("edit_id", _ID, nullable=False),
        sa.Column("photo_id", _ID, nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("edit_id", "photo_id", name="replacements_key"),
        sa.ForeignKeyConstraint(
            ["edit_id"], ["edits.id"], "replacements_to_edits", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], "replacements_to_photos", ondelete="CASCADE"
        ),
    )
    op.create_index("replacements_by_photo_id", "replacements", ["photo_id"])

    connection = op.get_bind()
    edits = sa.table(
        "edits", sa.column("id"), sa.column("replaced", sa.JSON), sa.column("action", sa.JSON)
    )
    photos = set(connection.scalars(sa.text("SELECT id FROM photos")))
    for id, replaced in connection.execute(sa.select(edits.c.id, edits.c.replaced)).all():
        by_photo = defaultdict(list)
        for photo, *change in replaced:
            by_photo[photo].append(change)
        kept = sorted(by_photo.keys() & photos)
        rows = [{"edit_id": id, "photo_id": photo, "verdicts": by_photo[photo]} for photo in kept]
        op.bulk_insert(replacements, rows)
        action = {"kind": "tag", "keys": sorted({key for _, key, _, _ in replaced})}
        connection.execute(edits.update().where(edits.c.id == id).values(action=action))
    op.drop_column("edits", "replaced")


def _owe_regions() -> None:
    """Every photo is encoded again and the tagger is trained again, after all other work."""
    owe = """
        INSERT INTO jobs
            (stage, subject, owner, batch_id, position, urgency, revision, attempts, not_before)
        SELECT {}, 2, 0, 0, 0 FROM photos
        WHERE id IN (SELECT photo_id FROM features) {}
        ON CONFLICT DO NOTHING
    """
    op.execute(owe.format("'encode', CAST(id AS TEXT), owner, batch_id, id", ""))
    op.execute(owe.format("'train', '', NULL, NULL, 0", "LIMIT 1"))
