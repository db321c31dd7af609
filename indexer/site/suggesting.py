"""Tags for a photo that is not in the library, and does not get into it."""

import shutil
from collections.abc import Iterable
from typing import Any, BinaryIO

from numpy.typing import NDArray

from indexer import admission
from indexer.access.records import Tag
from indexer.catalog import own_words, owners, spellings
from indexer.errors import Refused, Unavailable
from indexer.intake.receiving import name_of, suffix_of
from indexer.library import Library
from indexer.names import tag_names
from indexer.reading.records import UnreadableFile
from indexer.storage import scratch_folder
from indexer.thumbnails import SHORTER_SIDE
from tagger.encoders.interface import Encoder, EncoderError


def suggest(
    library: Library, owner: str, file: BinaryIO, filename: str, tags: Iterable[str]
) -> list[Tag]:
    """Best first, without the `tags` that the owner has typed on it already."""
    from indexer.pipeline.ranking import rank_unsaved  # Slow to import.

    typed = tag_names(tags)
    admission.enter(admission.MODELS)
    with library.catalog.reading() as connection:
        owner = owners.spelling(connection, owner)
    try:
        prepared = _prepare(library.models.encoder(), file, name_of(filename))
        ranking = rank_unsaved(library.catalog, library.models, owner, prepared, typed)
    except (EncoderError, OSError) as error:
        raise Unavailable(str(error)) from error
    with library.catalog.reading() as connection:
        [ranking] = own_words.restrained(connection, owner, [ranking])
        guessed = [tag for tag in ranking.tags if tag.source != "owner"]
        keys = [tag.key for tag in guessed]
        names = spellings.common(connection, keys) | spellings.by_owner(connection, [owner])[owner]
        names |= own_words.names(connection, owner, keys)
    return [
        Tag(names[tag.key], round(float(tag.confidence), 4), tag.source, bool(tag.confident), None)
        for tag in guessed
        if tag.key in names
    ]


def _prepare(encoder: Encoder, file: BinaryIO, name: str) -> NDArray[Any]:
    from indexer.reading.pixels import load_pixels

    with scratch_folder() as folder:
        path = folder / f"photo{suffix_of(name)}"
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            image = load_pixels(path, max(encoder.side, SHORTER_SIDE["thumbnail"]))
        except UnreadableFile as error:
            raise Refused(f"{name}: {error}") from error
    return encoder.prepare(image)
