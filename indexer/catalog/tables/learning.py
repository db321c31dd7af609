"""What the tagger reads and writes."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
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
