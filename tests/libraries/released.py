"""The released library of the first format, on either database, before it is upgraded."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from sqlalchemy import MetaData, create_engine, func, select

from indexer.catalog.migrations import configure
from indexer.library import CATALOG


@contextmanager
def first_format(settings):
    """Lays it where the settings say. Yields a connection and its tables, for a test to change."""
    shutil.unpack_archive(Path(__file__).with_name("0001.zip"), settings.library)
    engines = [create_engine(f"sqlite:///{settings.library / CATALOG}")]
    if settings.database_url:
        engines.append(create_engine(settings.database_url))
    with engines[0].connect() as source, engines[-1].begin() as target:
        (stored := MetaData()).reflect(source)
        if settings.database_url:
            _copy(stored, source, target)
        yield target, stored.tables
    for engine in engines:
        engine.dispose()


def _copy(stored, source, target):
    command.upgrade(configure(target), "0001")
    for table in stored.sorted_tables:
        rows = [dict(row) for row in source.execute(select(table)).mappings()]
        if rows and table.name != "alembic_version":
            target.execute(table.insert(), rows)
        if "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
