"""What people said."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from indexer.catalog.migrations.second_format.ids import ID


def upgrade() -> None:
    _keep_edits_by_photo()


def _keep_edits_by_photo() -> None:
    op.add_column("edits", sa.Column("action", sa.JSON()))
    op.add_column("edits", sa.Column("undone_by", ID))
    op.create_table(
        "backlog",
        sa.Column("edit_id", ID, nullable=False),
        sa.Column("photo_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("edit_id", "photo_id", name="backlog_key"),
    )
    op.create_index("backlog_by_photo_id", "backlog", ["photo_id"])
    replacements = op.create_table(
        "replacements",
        sa.Column("edit_id", ID, nullable=False),
        sa.Column("photo_id", ID, nullable=False),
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
