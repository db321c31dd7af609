"""Hands the photos of a library without accounts to its first user."""

from sqlalchemy import Connection

from indexer.catalog import facts, merging


def adopt_unowned(connection: Connection, name: str) -> list[int]:
    """The ids of the photos that `name` took over.

    It happens once, so a removed user's photos never pass to the next one.
    """
    if facts.get(connection, "had_users"):
        return []
    facts.put(connection, "had_users", True)
    return merging.hand_over(connection, facts.get(connection, "default_owner"), name)
