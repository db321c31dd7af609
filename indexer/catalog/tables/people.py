"""Owners and accounts."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Table,
    Text,
)

from indexer.catalog.tables.columns import Id, metadata

# The one spelling of each name that has an account or photos.
owners = Table(
    "owners",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    Column("admin", Boolean, nullable=False),
    Column("created", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_name", ForeignKey("users.name", ondelete="CASCADE"), nullable=False, index=True),
    # "session" for a browser, "api" for a program.
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    sqlite_autoincrement=True,
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("subject", Text, nullable=False, index=True),
    Column("at", Double, nullable=False, index=True),
    sqlite_autoincrement=True,
)
