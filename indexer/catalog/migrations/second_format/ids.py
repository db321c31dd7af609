"""Ids get 64 bits."""

import sqlalchemy as sa
from alembic import op

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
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
