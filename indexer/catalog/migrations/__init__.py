"""Alembic migrations. The catalog applies them by itself when it is opened."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from indexer.catalog import owners
from indexer.errors import Refused


def configure(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    try:
        command.upgrade(configure(connection), "head")
    except CommandError as error:
        message = f"This library was made by a newer Tagrank, so upgrade Tagrank first. ({error})"
        raise Refused(message) from error
    owners.unite_spellings(connection)
