"""The work owed."""

from typing import Any

import sqlalchemy as sa
from alembic import op

# The first lock is held only while the function runs, so no frozen process can keep it. The second
# shows readers that the version has yet to commit.
_TICK = """
    CREATE FUNCTION tick(at_least bigint DEFAULT 0) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        version bigint;
    BEGIN
        PERFORM pg_advisory_lock(0, 0);
        SELECT greatest(last_value + 1, at_least, 1e6 * extract(epoch FROM clock_timestamp()))
            INTO version FROM clock;
        PERFORM pg_advisory_xact_lock(version);
        PERFORM setval('clock', version);
        PERFORM pg_advisory_unlock(0, 0);
        RETURN version;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        PERFORM pg_advisory_unlock(0, 0);
        RAISE;
    END $$
"""
_facts = sa.table("facts", sa.column("name"), sa.column("value", sa.JSON()))


def upgrade() -> None:
    _keep_receipts()
    _count_in_parts()
    if op.get_bind().dialect.name == "postgresql":
        _keep_clock_in_sequence()


def _count_in_parts() -> None:
    counters = op.create_table(
        "counters",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="counters_key"),
    )
    counts = [_take_fact(name) for name in ("photos", "statements")]
    op.bulk_insert(counters, [{"name": row.name, "amount": row.value} for row in counts if row])


def _keep_clock_in_sequence() -> None:
    op.execute("CREATE SEQUENCE clock")
    # A role that was given the tables to read needs it too.
    op.execute("GRANT SELECT ON SEQUENCE clock TO PUBLIC")
    op.execute(_TICK)
    if clock := _take_fact("clock"):
        op.execute(sa.select(sa.func.tick(clock.value)))


def _take_fact(name: str) -> Any:
    taken = _facts.delete().where(_facts.c.name == name).returning(*_facts.c)
    return op.get_bind().execute(taken).first()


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
