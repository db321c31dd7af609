"""The work owed, and how far it has come."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
)

from indexer.catalog.tables.columns import Id, metadata

# Single values about the whole library: its id, its encoder, its model.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# The facts that every owner adds to. Each is the sum of its rows, so that nobody waits for one.
counters = Table(
    "counters",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("stage", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("owner", Text),
    Column("batch_id", Id),
    Column("urgency", Integer, nullable=False),
    Column("position", BigInteger, nullable=False),
    # Rises each time the job is owed again, which makes a result under way stale.
    Column("revision", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("holder", Text, index=True),
    Column("not_before", Double, nullable=False),
    Column("error", Text),
    Index(None, "stage", "urgency", "position"),
    Index(None, "owner", "stage", "urgency", "position"),
)

# The answers to uploads that came with a key, so that sending one again changes nothing.
receipts = Table(
    "receipts",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("answer", JSON, nullable=False),
    Column("made", Double, nullable=False, index=True),
)
