"""A library: opens its folder, catalog, search index and models, and connects them."""

import secrets
import weakref
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Self

from indexer.catalog import facts
from indexer.catalog.database import Catalog
from indexer.errors import Unavailable
from indexer.file_store import FileStore
from indexer.machines import on_this_machine
from indexer.photo_files import PhotoFiles
from indexer.pipeline.sight import Sight
from indexer.pipeline.waking import Workers
from indexer.search import open_engine
from indexer.search.interface import SearchEngine
from indexer.search.stand_in import StandIn
from indexer.search_index import SearchIndex
from indexer.settings import Settings
from indexer.storage import try_writing

if TYPE_CHECKING:
    from indexer.catalog.neighbours import Neighbours
    from indexer.pipeline.loading import Models
    from indexer.site.originals import Originals


CATALOG = "catalog.sqlite3"


class Library:
    """Quick to open, and safe to share between threads. Its heavy parts load on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = FileStore(settings.library, settings.storage_url)
        try:
            settings.library.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"{settings.library}: {error.strerror}") from error
        with ExitStack() as opened:
            if not (settings.database_url and settings.search_url):
                opened.enter_context(on_this_machine(settings.library))
            location = settings.database_url or settings.library / CATALOG
            self.catalog = opened.enter_context(closing(Catalog(location)))
            self.id, self.secret = self._identity()
            cleanup = opened.pop_all()
        # Also for a program that never closes it.
        self._close = weakref.finalize(self, cleanup.close)
        self.stand_in = StandIn(cleanup)
        self.files = PhotoFiles(self.catalog, self.store)
        self.sight = Sight(settings, self.catalog, self.files)
        self.workers = Workers(settings.broker_url, self.id, self.catalog)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def is_writable(self) -> bool:
        try:
            try_writing(self.settings.library)
        except OSError:
            return False
        return self.catalog.is_writable()

    @property
    def index_name(self) -> str:
        return self.settings.search_index or f"tagrank-{self.id}"

    @cached_property
    def engine(self) -> SearchEngine:
        return open_engine(
            self.settings.search_url,
            self.settings.library / "index",
            index=self.index_name,
            library=self.id,
            api_key=self.settings.search_api_key,
            ca_certs=self.settings.search_ca_certs,
        )

    @cached_property
    def index(self) -> SearchIndex:
        place = f"{'server' if self.settings.search_url else 'embedded'}:{self.index_name}"
        return SearchIndex(self.catalog, self.engine, place, self.workers)

    @cached_property
    def models(self) -> "Models":
        from indexer.pipeline.loading import Models

        return Models(self.catalog, self.settings, self.store)

    @cached_property
    def originals(self) -> "Originals":
        from indexer.site.originals import Originals

        return Originals(self.settings)

    @cached_property
    def neighbours(self) -> "Neighbours":
        from indexer.catalog.neighbours import Neighbours

        return Neighbours(self.catalog)

    def _identity(self) -> tuple[str, str]:
        with self.catalog.reading() as connection:
            if id := facts.get(connection, "id"):
                return id, facts.get(connection, "secret")
        with self.catalog.writing() as connection:
            if not facts.get(connection, "id"):
                facts.put(connection, "id", secrets.token_hex(4))
                facts.put(connection, "secret", secrets.token_urlsafe(32))
                facts.put(connection, "default_owner", facts.FIRST_OWNER)
        return self._identity()
