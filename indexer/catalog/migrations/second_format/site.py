"""A site's own items."""

import sqlalchemy as sa
from alembic import op

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_items()
    _create_feed()
    _create_numbered("discards", sa.Column("upload", sa.LargeBinary), sa.Column("digest", sa.Text))
    _create_numbered(
        "erasures",
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("forgotten", sa.Boolean, nullable=False),
    )
    op.create_index("erasures_by_forgotten", "erasures", ["forgotten"])
    _create_numbered(
        "service_tokens",
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.UniqueConstraint("digest", name="service_tokens_unique_digest"),
    )


def _create_items() -> None:
    op.create_table(
        "items",
        sa.Column("photo_id", _ID, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("taken", sa.DateTime),
        sa.Column("group", sa.Text),
        sa.Column("rejected", sa.JSON, nullable=False),
        sa.Column("signature", sa.Text, nullable=False),
        sa.Column("pending", sa.Boolean, nullable=False),
        sa.Column("read_from", sa.Text),
        sa.Column("read_digest", sa.Text),
        sa.Column("cause", sa.Text),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.Double),
        sa.PrimaryKeyConstraint("photo_id", name="items_key"),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="items_to_photos", ondelete="CASCADE"
        ),
    )
    for column in ("pending", "read_digest", "retry_at"):
        op.create_index(f"items_by_{column}", "items", [column])


def _create_feed() -> None:
    _create_numbered(
        "changes",
        sa.Column("item", sa.Text, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("changed", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("item", name="changes_unique_item"),
    )
    op.create_index("changes_by_changed_id", "changes", ["changed", "id"])
    op.create_table(
        "followers",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("cursor", sa.Text, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("name", name="followers_key"),
    )
    op.create_table(
        "deliveries",
        sa.Column("follower", sa.Text, nullable=False),
        sa.Column("item", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("due", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("follower", "item", name="deliveries_key"),
    )
    op.create_index("deliveries_by_follower_due", "deliveries", ["follower", "due"])


def _create_numbered(name: str, *parts: sa.schema.SchemaItem) -> None:
    key = sa.Column("id", _ID, nullable=False), sa.PrimaryKeyConstraint("id", name=f"{name}_key")
    op.create_table(name, *key, *parts, sqlite_autoincrement=True)
