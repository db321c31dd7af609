"""The encoder and the tagger that the catalog names, loaded once in each process."""

import threading
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.catalog import facts, models, scheduling, vector_index
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Urgency
from indexer.errors import Unavailable
from indexer.file_store import FileStore
from indexer.settings import Settings
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.encoders.interface import Encoder, EncoderError

if TYPE_CHECKING:
    from tagger.pipeline import Tagger

_FOLDER = Path("models")


class Models:
    def __init__(self, catalog: Catalog, settings: Settings, store: FileStore) -> None:
        self._catalog, self._settings, self._store = catalog, settings, store
        self._lock = threading.Lock()
        self._encoder: tuple[str, Encoder] | None = None
        self._tagger: tuple[str, Tagger] | None = None

    def choose_encoder(self) -> None:
        """Adopt the encoder that the settings name. If its features differ, all are owed anew."""
        with self._catalog.reading() as connection:
            before, indexable = facts.get(connection, "encoder"), vector_index.is_due(connection)
        if indexable:
            with suppress(Unavailable), self._catalog.writing([]) as connection:
                vector_index.owe_if_due(connection)
        spec = self._settings.encoder or (before["spec"] if before else DEFAULT_ENCODER)
        if (folder := Path(spec).expanduser()).is_dir() and spec != "classic":
            spec = str(folder.resolve())
        try:
            chosen = {"spec": spec, "name": self._open(spec).name}
            if chosen == before:
                return
            # A mistyped name must not be stored, or cost the library its model.
            if before or spec != DEFAULT_ENCODER:
                _ = self._open(spec).side
        except EncoderError as error:
            raise Unavailable(str(error)) from error
        with self._catalog.writing() as connection:
            before = facts.get(connection, "encoder")
            facts.put(connection, "encoder", chosen)
            if before and before["name"] != chosen["name"]:
                facts.put(connection, "photos", 0)
                models.discard(connection, Urgency.IMPORT)
                scheduling.owe_all_encoding(connection, Urgency.IMPORT)

    def encoder(self) -> Encoder:
        with self._catalog.reading() as connection:
            chosen = facts.get(connection, "encoder")
        if chosen is None:
            self.choose_encoder()
            return self.encoder()
        encoder = self._open(chosen["spec"])
        if encoder.name != chosen["name"]:
            raise Unavailable(
                f"The library's features come from {chosen['name']}, but this installation gives "
                f"{encoder.name}. Run `tagrank reindex` to compute them again."
            )
        return encoder

    def tagger(self) -> "Tagger | None":
        """None until one is trained. A model that is lost or stale is owed again."""
        from tagger.pipeline import StaleModel, Tagger

        text = self.encoder().text
        with self._lock:
            with self._catalog.reading() as connection:
                model = facts.get(connection, "model")
            if model is None:
                return None
            if self._tagger and self._tagger[0] == model["file"]:
                return self._tagger[1]
            self._tagger = None
            try:
                with self._store.open(_FOLDER / model["file"]) as file:
                    self._tagger = model["file"], Tagger.load(file, text)
                return self._tagger[1]
            except (FileNotFoundError, StaleModel):
                # A search goes on in a library that cannot be written.
                with suppress(Unavailable), self._catalog.writing() as connection:
                    if facts.get(connection, "model") == model:
                        models.discard(connection, Urgency.WAITED_FOR)
                return None

    def save(self, tagger: "Tagger") -> str:
        """Returns the name of its file."""
        name = f"{uuid.uuid4().hex}.npz"
        with self._store.writing(_FOLDER / name) as file:
            tagger.save(file)
        return name

    def delete_others(self, kept: str | None, own: str | None) -> None:
        """All but the `kept` model and later ones, which another training may be about to adopt."""
        files = self._store.list(_FOLDER)
        latest = files.get(_FOLDER / kept, 0) if kept else float("inf")
        unwanted = (key for key, written in files.items() if written <= latest or key.name == own)
        self._store.delete(key for key in unwanted if key.name != kept)

    def _open(self, spec: str) -> Encoder:
        with self._lock:
            if not self._encoder or self._encoder[0] != spec:
                self._encoder = (
                    spec,
                    open_encoder(spec, self._settings.cache, self._settings.threads),
                )
            return self._encoder[1]
