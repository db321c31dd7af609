"""One spelling for each owner's name, whatever the case in which it is typed."""

from collections.abc import Iterable

from more_itertools import map_reduce
from sqlalchemy import Connection, bindparam, func, select

from indexer.catalog import facts, merging
from indexer.catalog.sql import as_dict, upsert
from indexer.catalog.tables import batches, failures, owners, photos, users
from indexer.names import name_key

_spelled = select(owners.c.name).filter_by(key=bindparam("key"))


def spelling(connection: Connection, name: str) -> str:
    """How the library spells this name. One that it does not know stays as it is."""
    return connection.scalar(_spelled, {"key": name_key(name)}) or name


def enrol(connection: Connection, name: str) -> str:
    """The same, and from now on the library knows the name."""
    if known := connection.scalar(_spelled, {"key": name_key(name)}):
        return known
    upsert(connection, owners, [{"key": name_key(name), "name": name}])
    return name


def respell(connection: Connection, name: str) -> list[int]:
    """Make this the name's spelling. Returns the listed photos that had another."""
    former = spelling(connection, name)
    upsert(connection, owners, [{"key": name_key(name), "name": name}])
    return merging.hand_over(connection, former, name)


def has_photos(connection: Connection, name: str) -> bool:
    theirs = select(photos.c.id).filter_by(owner=spelling(connection, name))
    return connection.scalar(theirs.limit(1)) is not None


def lacking_account(connection: Connection, names: Iterable[str]) -> list[str]:
    """Those of these owners who cannot sign in. Before the first account, nobody needs to."""
    if not facts.get(connection, "had_users"):
        return []
    accounts = set(map(name_key, connection.scalars(select(users.c.name))))
    return [name for name in names if name_key(name) not in accounts]


def without_account(connection: Connection, most: int) -> dict[str, int]:
    """The owners who cannot sign in, with their numbers of photos, the largest first."""
    counts = select(photos.c.owner, func.count()).where(photos.c.standing != "reference")
    counts = counts.where(photos.c.owner.not_in(select(users.c.name))).group_by(photos.c.owner)
    rows = connection.execute(counts.order_by(func.count().desc(), photos.c.owner).limit(most))
    return as_dict(rows)


def unite_spellings(connection: Connection) -> None:
    """For a library whose names were never enrolled.

    An account's spelling prevails, then the default owner's, then the one that came first.
    """
    if connection.scalar(select(owners.c.key).limit(1)):
        return
    by_age = select(batches.c.owner).group_by(batches.c.owner).order_by(func.min(batches.c.id))
    names = [
        *connection.scalars(select(users.c.name)),
        facts.get(connection, "default_owner") or facts.FIRST_OWNER,
        *connection.scalars(by_age),
        *connection.scalars(select(failures.c.owner).distinct()),
    ]
    spellings = map_reduce(dict.fromkeys(names), name_key)
    upsert(connection, owners, [{"key": key, "name": each[0]} for key, each in spellings.items()])
    for heir, *others in spellings.values():
        for former in others:
            merging.hand_over(connection, former, heir)
