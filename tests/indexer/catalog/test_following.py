"""Real transactions on PostgreSQL, which commit in another order than that of their versions."""

import random
from contextlib import ExitStack

import pytest
from sqlalchemy import BigInteger, Column, MetaData, Table, select

from indexer.catalog import facts, following
from indexer.errors import Refused

rows = Table("followed", MetaData(), Column("id", BigInteger), Column("version", BigInteger))


class Writer:
    """Has written its rows, and has yet to commit."""

    def __init__(self, catalog, *ids):
        self.ids, self._stack = ids, ExitStack()
        self._connection = self._stack.enter_context(catalog.writing([f"owner of {ids}"]))
        self.version = facts.tick(self._connection)
        self._connection.execute(rows.insert(), [{"id": id, "version": self.version} for id in ids])

    def commit(self):
        self._stack.close()

    def roll_back(self):
        self._connection.rollback()
        self._stack.close()


class Readers:
    """One goes by marks, and the other by cursors."""

    def __init__(self, catalog):
        self._catalog, self._mark, self.cursor = catalog, following.START, ""

    def since_last(self):
        with self._catalog.following() as (connection, mark):
            changed = following.between(rows.c.version, self._mark, mark)
            self._mark = mark
            return sorted(connection.scalars(select(rows.c.id).where(changed)))

    def page(self, most):
        with self._catalog.following() as (connection, mark):
            found, self.cursor = following.page(
                connection, select(rows.c.id), rows.c.version, rows.c.id, self.cursor, mark, most
            )
        return [row.id for row in found]


def with_table(library):
    with library.catalog.writing() as connection:
        rows.create(connection)
    return library.catalog


def test_an_open_transaction_holds_up_only_its_own_rows(postgresql_library):
    catalog = with_table(postgresql_library)
    readers, slow, quick = Readers(catalog), Writer(catalog, 1), Writer(catalog, 2)
    quick.commit()
    seen_first = readers.since_last(), readers.page(10)
    slow.commit()
    assert slow.version < quick.version
    assert seen_first == ([2], [2])
    assert (readers.since_last(), readers.page(10)) == ([1], [1])
    assert (readers.since_last(), readers.page(10)) == ([], [])
    assert readers.cursor.isdigit()


def test_every_row_is_read_once_whatever_the_order_of_commits(postgresql_library):
    catalog, chance = with_table(postgresql_library), random.Random(1)
    readers, ids = Readers(catalog), iter(range(1, 10_000))
    writers, committed, by_mark, by_cursor = [], [], [], []
    for _ in range(60):
        writers.append(Writer(catalog, *(next(ids) for _ in range(chance.randint(1, 4)))))
        while len(writers) > chance.randint(0, 8):
            writer = writers.pop(chance.randrange(len(writers)))
            if chance.random() < 0.2:
                writer.roll_back()
            else:
                writer.commit()
                committed += writer.ids
        if chance.random() < 0.5:
            by_mark += readers.since_last()
            assert sorted(by_mark) == sorted(committed)
        by_cursor += readers.page(chance.randint(1, 3))
    for writer in writers:
        writer.commit()
        committed += writer.ids
    while more := readers.page(3):
        by_cursor += more
    assert sorted(by_mark + readers.since_last()) == sorted(by_cursor) == sorted(committed)


def test_sqlite_pages_through_one_transactions_rows(library):
    readers = Readers(catalog := with_table(library))
    for ids in [(1, 2, 3), (4,)]:
        Writer(catalog, *ids).commit()
    assert [readers.page(2) for _ in range(3)] == [[1, 2], [3, 4], []]
    assert (readers.since_last(), readers.since_last()) == ([1, 2, 3, 4], [])
    for readers.cursor in ["x", "-1", "1_2", "9" * 19]:
        with pytest.raises(Refused):
            readers.page(2)


def test_versions_go_on_from_those_of_a_catalog_whose_clock_was_ahead(either_library):
    with either_library.catalog.writing() as connection:
        ahead = facts.tick(connection) + 10**12
        facts.resume_clock(connection, ahead)
    with either_library.catalog.writing(["ana"]) as connection:
        assert facts.tick(connection) == ahead + 1
