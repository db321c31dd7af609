"""Service tokens, with which a site acts for any owner."""

import secrets

from indexer.catalog import tokens
from indexer.catalog.database import Catalog
from indexer.catalog.tokens import Token
from indexer.errors import NotFound


class ServiceTokens:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def issue(self, label: str) -> Token:
        secret = f"tagrank_service_{secrets.token_urlsafe(32)}"
        with self._catalog.bookkeeping() as connection:
            return tokens.add_for_service(connection, label, secret)

    def accept(self, secret: str) -> bool:
        with self._catalog.reading() as connection:
            return tokens.is_of_service(connection, secret)

    def list(self) -> list[Token]:
        with self._catalog.reading() as connection:
            return tokens.list_for_services(connection)

    def revoke(self, id: int) -> None:
        with self._catalog.bookkeeping() as connection:
            if not tokens.revoke_for_service(connection, id):
                raise NotFound(f"There is no service token {id}.")
