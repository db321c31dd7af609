"""The catalog's tables. A change here needs a migration; a test compares the two."""

import os
from pathlib import Path

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)

# SQLite's INTEGER has 64 bits, and is the only type that it counts up by itself.
Id = BigInteger().with_variant(Integer, "sqlite")


class FilePath(TypeDecorator[Path]):
    """Stored as bytes, since a file's name need not be valid text."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Path | None, dialect: Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Path | None:
        return None if value is None else Path(os.fsdecode(value))


def _photo_id(*, primary_key: bool = True) -> Column[int]:
    target = ForeignKey("photos.id", ondelete="CASCADE")
    return Column("photo_id", Id, target, primary_key=primary_key, index=not primary_key)


metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_key",
        "ix": "%(table_name)s_by_%(column_0_N_name)s",
        "uq": "%(table_name)s_unique_%(column_0_N_name)s",
        "fk": "%(table_name)s_to_%(referred_table_name)s",
    }
)

# Single values about the whole library: its id, its encoder, its model.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# The one spelling of each name that has an account or photos.
owners = Table(
    "owners",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
)

batches = Table(
    "batches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    # The period, folder or upload that its photos have in common.
    Column("origin", Text, nullable=False),
    Column("title", Text, nullable=False),
    Index(None, "owner", "origin"),
    sqlite_autoincrement=True,
)

photos = Table(
    "photos",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("batch_id", ForeignKey("batches.id"), nullable=False, index=True),
    # Absolute in an indexed folder, and relative to the library for an upload.
    Column("path", FilePath, nullable=False),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("taken", DateTime),
    # "listed", "trashed", "reference" or "unreadable". Only listed photos appear in results.
    Column("standing", Text, nullable=False),
    # The catalog's clock when its search document last changed.
    Column("version", BigInteger, nullable=False, index=True),
    # The clock when its statements last changed, or null if it has none.
    Column("said", BigInteger),
    # What is wrong with a file that could be read only in part.
    Column("damage", Text, index=True),
    # The batch in which it lay when its owner shared it, or null if it is private.
    Column("shared_in", Id, index=True),
    UniqueConstraint("owner", "digest"),
    Index(None, "owner", "standing"),
    Index(None, "owner", "said"),
    Index(None, "batch_id", "shared_in"),
    sqlite_autoincrement=True,
)

# Each file of a photo and each manifest that lists it, with the date and keywords given there.
sources = Table(
    "sources",
    metadata,
    Column("location", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    _photo_id(primary_key=False),
    Column("path", FilePath, nullable=False),
    Column("manifest", FilePath),
    Column("signature", Text, nullable=False),
    Column("taken", DateTime),
    Column("keywords", JSON, nullable=False),
    # What a manifest's row last said about sharing.
    Column("shared", Boolean),
)

# What people said in Tagrank itself. It overrides the keywords of the sources.
corrections = Table(
    "corrections",
    metadata,
    _photo_id(),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    # "added", "removed", "dropped": renamed away, which is no negative example, or "outdated":
    # removed, and then renamed, so that the verdict on the new name has the last word.
    Column("verdict", Text, nullable=False),
)

# Sources and corrections combined. This is the first paper's inverted file.
statements = Table(
    "statements",
    metadata,
    _photo_id(),
    Column("key", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("present", Boolean, nullable=False),
    Column("version", BigInteger, nullable=False),
    Index(None, "owner", "key", "version"),
)

# Each owner's tags, as that owner spells them.
words = Table(
    "words",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    Column("unaccented", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("uses", Integer, nullable=False),
)

# The tags that may be suggested to everyone.
shared_words = Table(
    "shared_words",
    metadata,
    Column("key", Text, primary_key=True),
    Column("unaccented", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
)

# What a person asked for, on any number of photos.
edits = Table(
    "edits",
    metadata,
    Column("id", Id, primary_key=True),
    Column("editor", Text),
    Column("made", Double, nullable=False, index=True),
    Column("action", JSON),
    Column("undone_by", Id),
    sqlite_autoincrement=True,
)

# The photos that each edit has yet to reach. Foreign keys would make a long one slow to record.
backlog = Table(
    "backlog",
    metadata,
    Column("edit_id", Id, primary_key=True),
    Column("photo_id", Id, primary_key=True, index=True),
)

# What each edit did to each photo, for undo: [key, verdict before, verdict after] for each tag.
replacements = Table(
    "replacements",
    metadata,
    Column("edit_id", ForeignKey("edits.id", ondelete="CASCADE"), primary_key=True),
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("verdicts", JSON, nullable=False),
)

features = Table(
    "features",
    metadata,
    _photo_id(),
    Column("encoder", Text, nullable=False),
    Column("version", BigInteger, nullable=False, index=True),
    Column("vector", LargeBinary, nullable=False),
    Column("regions", LargeBinary),
)

rankings = Table(
    "rankings",
    metadata,
    _photo_id(),
    # False while the list holds only what its owner typed.
    Column("inferred", Boolean, nullable=False),
    Column("packed", LargeBinary, nullable=False),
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

failures = Table(
    "failures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("path", FilePath, nullable=False, index=True),
    _photo_id(primary_key=False),
    Column("cause", Text, nullable=False),
    # False if trying again takes more than the path, such as the manifest that listed it.
    Column("retriable", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    # Its owner has seen it. It is kept, so that the same failure is not reported again.
    Column("dismissed", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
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
