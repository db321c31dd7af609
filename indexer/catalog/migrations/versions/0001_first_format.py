"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="batches_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("batches_by_owner_origin", "batches", ["owner", "origin"])
    op.create_table(
        "edits",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("editor", sa.Text(), nullable=True),
        sa.Column("made", sa.Double(), nullable=False),
        sa.Column("replaced", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="edits_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("edits_by_made", "edits", ["made"])
    op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="facts_key"),
    )
    op.create_table(
        "jobs",
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("batch_id", sa.Integer(), nullable=True),
        sa.Column("urgency", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("not_before", sa.Double(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("stage", "subject", name="jobs_key"),
    )
    op.create_index("jobs_by_holder", "jobs", ["holder"])
    op.create_index(
        "jobs_by_owner_stage_urgency_position", "jobs", ["owner", "stage", "urgency", "position"]
    )
    op.create_index("jobs_by_stage_urgency_position", "jobs", ["stage", "urgency", "position"])
    op.create_table(
        "login_attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="login_attempts_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("login_attempts_by_at", "login_attempts", ["at"])
    op.create_index("login_attempts_by_subject", "login_attempts", ["subject"])
    op.create_table(
        "shared_words",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("unaccented", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="shared_words_key"),
    )
    op.create_index("shared_words_by_unaccented", "shared_words", ["unaccented"])
    op.create_table(
        "users",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="users_key"),
    )
    op.create_table(
        "words",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("unaccented", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("uses", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "key", name="words_key"),
    )
    op.create_index("words_by_key", "words", ["key"])
    op.create_index("words_by_unaccented", "words", ["unaccented"])
    op.create_table(
        "photos",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("taken", sa.DateTime(), nullable=True),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("said", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name="photos_to_batches"),
        sa.PrimaryKeyConstraint("id", name="photos_key"),
        sa.UniqueConstraint("owner", "digest", name="photos_unique_owner_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("photos_by_batch_id", "photos", ["batch_id"])
    op.create_index("photos_by_owner_said", "photos", ["owner", "said"])
    op.create_index("photos_by_owner_standing", "photos", ["owner", "standing"])
    op.create_index("photos_by_version", "photos", ["version"])
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["user_name"], ["users.name"], name="tokens_to_users", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="tokens_key"),
        sa.UniqueConstraint("digest", name="tokens_unique_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("tokens_by_user_name", "tokens", ["user_name"])
    op.create_table(
        "corrections",
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="corrections_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("photo_id", "key", name="corrections_key"),
    )
    op.create_table(
        "failures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("retriable", sa.Boolean(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="failures_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="failures_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("failures_by_path", "failures", ["path"])
    op.create_index("failures_by_photo_id", "failures", ["photo_id"])
    op.create_table(
        "features",
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="features_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("photo_id", name="features_key"),
    )
    op.create_index("features_by_version", "features", ["version"])
    op.create_table(
        "rankings",
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("inferred", sa.Boolean(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="rankings_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("photo_id", name="rankings_key"),
    )
    op.create_table(
        "sources",
        sa.Column("location", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=True),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("manifest", sa.LargeBinary(), nullable=True),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("taken", sa.DateTime(), nullable=True),
        sa.Column("keywords", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="sources_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("location", "owner", name="sources_key"),
    )
    op.create_index("sources_by_photo_id", "sources", ["photo_id"])
    op.create_table(
        "statements",
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("present", sa.Boolean(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="statements_to_photos", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("photo_id", "key", name="statements_key"),
    )
    op.create_index("statements_by_owner_key_version", "statements", ["owner", "key", "version"])
