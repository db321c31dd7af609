"""What the tagger reads and writes."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from indexer.catalog.tables.columns import metadata, photo_column

features = Table(
    "features",
    metadata,
    photo_column(),
    Column("encoder", Text, nullable=False),
    Column("version", BigInteger, nullable=False, index=True),
    Column("vector", LargeBinary, nullable=False),
    Column("regions", LargeBinary),
)

rankings = Table(
    "rankings",
    metadata,
    photo_column(),
    # False while the list holds only what its owner typed.
    Column("inferred", Boolean, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

# The AFSVM of each tag that the library's model leaves out.
classifiers = Table(
    "classifiers",
    metadata,
    # Empty for a shared word.
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("encoder", Text, nullable=False),
    # On how many photos the tag was typed when it was trained.
    Column("uses", Integer, nullable=False),
    # Both are null if its examples were not enough.
    Column("sketch", LargeBinary),
    Column("parameters", JSON),
)
