"""Recent attempts to sign in, counted by subject: a name, an address, or both."""

import time
from collections.abc import Collection, Mapping
from datetime import timedelta

from sqlalchemy import Connection, func, select

from indexer.catalog.tables import login_attempts


def admit(connection: Connection, limits: Mapping[str, int], window: timedelta) -> list[int] | None:
    """Count an attempt for each subject and return their ids, unless one is at its limit."""
    now = time.time()
    outdated = login_attempts.c.at < now - window.total_seconds()
    connection.execute(login_attempts.delete().where(outdated))
    for subject, limit in limits.items():
        made = select(func.count()).where(login_attempts.c.subject == subject)
        if connection.execute(made).scalar_one() >= limit:
            return None
    rows = [{"subject": subject, "at": now} for subject in limits]
    return list(connection.scalars(login_attempts.insert().returning(login_attempts.c.id), rows))


def forgive(connection: Connection, ids: Collection[int], subject: str) -> None:
    """These attempts, and all of this subject's."""
    forgiven = login_attempts.c.id.in_(ids) | (login_attempts.c.subject == subject)
    connection.execute(login_attempts.delete().where(forgiven))
