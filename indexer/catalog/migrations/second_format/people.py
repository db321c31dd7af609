"""Consent belongs to each photo, and each name has one spelling."""

import sqlalchemy as sa
from alembic import op

from indexer.catalog.migrations.second_format.ids import ID


def upgrade() -> None:
    _move_consent_to_photos()
    _end_removed_users_sharing()
    # It is filled once the tables are in their latest form.
    op.create_table(
        "owners",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="owners_key"),
    )


def _move_consent_to_photos() -> None:
    op.add_column("photos", sa.Column("shared_in", ID))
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
