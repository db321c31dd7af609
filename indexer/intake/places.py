"""Where a photo's files lie, and what each of them and each manifest says about it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from indexer.catalog import Connection, sources
from indexer.catalog.sources import Source
from indexer.intake.arrivals import Arrival, location_of
from indexer.photo_files import PhotoFiles, is_there
from indexer.reading.records import Description, Keyword, Listing
from tagger.words.normal_forms import normal_form

# Marks the signature of a manifest's row that was last read for another photo.
_STALE = "replaced:"


class Places:
    """A file and a manifest's row each have a source, so that either can drop its own keywords."""

    def __init__(self, connection: Connection, files: PhotoFiles) -> None:
        self._connection, self._files = connection, files

    def find(self, owner: str, path: Path, manifest: Path | None = None) -> Source | None:
        return sources.find(self._connection, owner, location_of(path, manifest))

    def has_said(self, photo_id: int, arrival: Arrival, listing: Listing) -> bool:
        """Whether this manifest has given its word on sharing before, here or for this photo."""
        if here := self.find(arrival.owner, arrival.path, listing.manifest):
            rows = [here]
        else:
            rows = [each for each in self._of(photo_id) if each.manifest == listing.manifest]
        return any(
            row.shared == listing.shared or row.signature.removeprefix(_STALE) == listing.signature
            for row in rows
        )

    def other_copies(self, photo_id: int, path: Path) -> list[Path]:
        return sorted(filter(self._is_there, {each.path for each in self._of(photo_id)} - {path}))

    def record(self, photo_id: int, arrival: Arrival, earlier: Source | None) -> None:
        owner, path, described = arrival.owner, arrival.path, arrival.description
        file = file_source(photo_id, owner, path, described, arrival.signature)
        if earlier and not described.complete:
            # What could not be read this time was not removed.
            kept = [each for each in earlier.keywords if each not in file.keywords]
            details = (earlier.details or {}) | (file.details or {})
            file = file._replace(keywords=[*file.keywords, *kept], details=details)
        listed = [listed_source(photo_id, owner, path, arrival.listing)] if arrival.listing else []
        sources.store(self._connection, [file, *listed])

    def trim_missing(self, photo_id: int) -> None:
        """After a move, the old place keeps only the keywords that did not come along.

        So those are not lost, and the others can be removed in the new place. Should the old
        file return, its blank signature has it read again.
        """
        everywhere = self._of(photo_id)
        missing = [each for each in everywhere if not self._is_there(each.path)]
        came = {
            (source.manifest, normal_form(name))
            for source in everywhere
            if source not in missing
            for name, *_ in source.keywords
        }
        for source in missing:
            left = [k for k in source.keywords if (source.manifest, normal_form(k[0])) not in came]
            if left != source.keywords:
                sources.store(self._connection, [source._replace(keywords=left, signature="")])

    def vacate(self, photo_id: int, path: Path) -> tuple[Path, Sequence[Source]]:
        """Another photo took this path. What was said there moves to one that has no file.

        Returns that path, and the sources as they were.
        """
        nowhere = path.with_name(f"replaced-{photo_id}-{path.name}")
        vacated = sources.remove_at(self._connection, photo_id, path)
        moved = [
            each._replace(path=nowhere, location=location_of(nowhere, each.manifest))
            for each in vacated
        ]
        sources.store(self._connection, moved)
        self.trim_missing(photo_id)
        return nowhere, vacated

    def keep_stale_rows(self, photo_id: int, vacated: Sequence[Source]) -> None:
        """A manifest's row that shared the former photo must not pass for new, and share this."""
        for row in vacated:
            if row.manifest:
                stale = _STALE + row.signature.removeprefix(_STALE)
                emptied = row._replace(photo_id=photo_id, taken=None, keywords=(), signature=stale)
                sources.store(self._connection, [emptied])

    def _of(self, photo_id: int) -> Sequence[Source]:
        return sources.of_photo(self._connection, photo_id)

    def _is_there(self, path: Path) -> bool:
        return is_there(self._files.locate(path))


def file_source(
    photo_id: int, owner: str, path: Path, described: Description, signature: str
) -> Source:
    return Source(
        location=location_of(path),
        owner=owner,
        photo_id=photo_id,
        path=path,
        manifest=None,
        signature=signature,
        taken=described.taken,
        keywords=_stored(described.keywords),
        shared=None,
        details=described.details.to_json(),
    )


def listed_source(photo_id: int, owner: str, path: Path, listing: Listing) -> Source:
    return Source(
        location=location_of(path, listing.manifest),
        owner=owner,
        photo_id=photo_id,
        path=path,
        manifest=listing.manifest,
        signature=listing.signature,
        taken=listing.taken,
        keywords=_stored(listing.keywords),
        shared=listing.shared,
        details=listing.details.to_json(),
    )


def _stored(keywords: Iterable[Keyword]) -> list[list[str]]:
    return [[keyword.name, *keyword.parents] for keyword in keywords]
