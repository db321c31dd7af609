"""What the tables have in common."""

import os
from pathlib import Path

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    TypeDecorator,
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


def photo_column(*, primary_key: bool = True) -> Column[int]:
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
