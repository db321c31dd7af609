"""A site's own items, what it is yet to be told of them, and what erasing them leaves to do."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    Table,
    Text,
)

from indexer.catalog.tables.columns import FilePath, Id, metadata, photo_column

# What a site last said of a photo, beside its row in `sources`, and how reading it went.
items = Table(
    "items",
    metadata,
    photo_column(),
    # The address of its original, or null if that was uploaded.
    Column("source", Text),
    Column("taken", DateTime),
    Column("group", Text),
    Column("rejected", JSON, nullable=False),
    Column("signature", Text, nullable=False),
    # Its original is to be read, for the first time or again.
    Column("pending", Boolean, nullable=False, index=True),
    # Where its features come from, and the digest of those bytes.
    Column("read_from", Text),
    Column("read_digest", Text, index=True),
    # Why the last try failed.
    Column("cause", Text),
    Column("tries", Integer, nullable=False),
    Column("retry_at", Double, index=True),
)

# The change feed: a row for each id that a site ever named. It outlives the item's photo.
changes = Table(
    "changes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("item", Text, nullable=False, unique=True),
    # The site's own.
    Column("version", BigInteger, nullable=False),
    # The catalog's clock.
    Column("changed", BigInteger, nullable=False),
    Index(None, "changed", "id"),
    sqlite_autoincrement=True,
)

# The site's index and its webhook, each with its place in the change feed.
followers = Table(
    "followers",
    metadata,
    Column("name", Text, primary_key=True),
    # Which index it was. Another one needs everything again.
    Column("place", Text, nullable=False),
    Column("cursor", Text, nullable=False),
    Column("holder", Text),
    Column("held_until", Double, nullable=False),
    Column("error", Text),
)

# The changes before a follower's cursor that it has yet to get.
deliveries = Table(
    "deliveries",
    metadata,
    Column("follower", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("since", Double, nullable=False),
    Column("due", Double, nullable=False),
    Index(None, "follower", "due"),
)

# Files to delete once the transaction that erased their photo has committed.
discards = Table(
    "discards",
    metadata,
    Column("id", Id, primary_key=True),
    Column("upload", FilePath),
    # Of a photo whose reduced copies go, unless another photo has the same.
    Column("digest", Text),
    sqlite_autoincrement=True,
)

# Erasures that the model has yet to forget, and the last time that it was made to.
erasures = Table(
    "erasures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Double, nullable=False),
    Column("forgotten", Boolean, nullable=False, index=True),
    sqlite_autoincrement=True,
)

service_tokens = Table(
    "service_tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("label", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created", Double, nullable=False),
    sqlite_autoincrement=True,
)
