"""Photos, and the files that they come from."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)
from sqlalchemy.engine.default import DefaultExecutionContext

from indexer.catalog.tables.columns import FilePath, Id, metadata, photo_column


def _identity(context: DefaultExecutionContext) -> str:
    new = context.get_current_parameters()
    return f"item:{new['item']}" if new.get("item") else new["digest"]


batches = Table(
    "batches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    # The period, folder or upload that its photos have in common.
    Column("origin", Text, nullable=False),
    Column("title", Text, nullable=False),
    # The start of its period, or else the time at which it was made.
    Column("date", DateTime, nullable=False, server_default="1970-01-01 00:00:00.000000"),
    Index(None, "owner", "origin"),
    Index(None, "date", "id"),
    sqlite_autoincrement=True,
)

photos = Table(
    "photos",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("digest", Text, nullable=False, index=True, server_default=""),
    # A site's own id for it.
    Column("item", Text, index=True, unique=True),
    # What makes it one photo of its owner's: its digest, or its id if it is an item.
    Column("identity", Text, nullable=False, default=_identity),
    Column("batch_id", ForeignKey("batches.id"), nullable=False, index=True),
    # Absolute in an indexed folder, and relative to the library for an upload.
    Column("path", FilePath, nullable=False),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("taken", DateTime),
    # "listed", "trashed", "missing", "reference" or "unreadable". Only listed photos are results.
    Column("standing", Text, nullable=False),
    # The catalog's clock when its search document last changed.
    Column("version", BigInteger, nullable=False, index=True),
    # The clock when its statements last changed, or null if it has none.
    Column("said", BigInteger),
    # What is wrong with a file that could be read only in part.
    Column("damage", Text, index=True),
    # The batch in which it lay when its owner shared it, or null if it is private.
    Column("shared_in", Id, index=True),
    UniqueConstraint("owner", "identity", name="photos_unique_owner_digest"),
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
    photo_column(primary_key=False),
    Column("path", FilePath, nullable=False),
    Column("manifest", FilePath),
    Column("signature", Text, nullable=False),
    Column("taken", DateTime),
    Column("keywords", JSON, nullable=False),
    # What a manifest's row last said about sharing.
    Column("shared", Boolean),
    # Its title, place and so on. Null if the file was last read before those were.
    Column("details", JSON(none_as_null=True)),
    # The outermost folder that it was added with, and where its drive was mounted.
    Column("root", FilePath),
    Column("mount", FilePath),
    # The digest of a RAW file or an original for which another file is shown, or else null.
    Column("alternate", Text, index=True),
    # How each of its lists of keywords stood when it was last read.
    Column("imprints", JSON(none_as_null=True)),
)

failures = Table(
    "failures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("path", FilePath, nullable=False, index=True),
    photo_column(primary_key=False),
    Column("cause", Text, nullable=False),
    # False if trying again takes more than the path, such as the manifest that listed it.
    Column("retriable", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    # Its owner has seen it. It is kept, so that the same failure is not reported again.
    Column("dismissed", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)
