"""What the tagger reads and writes."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("features", sa.Column("regions", sa.LargeBinary()))
    op.create_table(
        "classifiers",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("uses", sa.Integer(), nullable=False),
        sa.Column("sketch", sa.LargeBinary()),
        sa.Column("parameters", sa.JSON()),
        sa.PrimaryKeyConstraint("owner", "key", name="classifiers_key"),
    )
    _owe_regions()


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
