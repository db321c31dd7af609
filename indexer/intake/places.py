"""Where a photo's files lie, and what each of them and each manifest says about it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import Connection, bindparam, select

from indexer.catalog.sql import AnyRow, upsert
from indexer.catalog.tables import sources
from indexer.intake.arrivals import Arrival, location_of
from indexer.library import Library
from indexer.originals import is_there
from indexer.reading.records import Keyword, Listing
from tagger.words.normal_forms import normal_form

# Marks the signature of a manifest's row that was last read for another photo.
_STALE = "replaced:"
_at_location = select(sources).filter_by(owner=bindparam("owner"), location=bindparam("location"))


class Places:
    """A file and a manifest's row each have a source, so that either can drop its own keywords."""

    def __init__(self, library: Library, connection: Connection) -> None:
        self._library, self._connection = library, connection

    def find(self, owner: str, path: Path, manifest: Path | None = None) -> AnyRow | None:
        wanted = {"owner": owner, "location": location_of(path, manifest)}
        return self._connection.execute(_at_location, wanted).first()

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

    def record(self, photo_id: int, arrival: Arrival, earlier: AnyRow | None) -> None:
        described = arrival.description
        keywords = _stored(described.keywords)
        if earlier and not described.complete:
            # What could not be read this time was not removed.
            keywords += [each for each in earlier.keywords if each not in keywords]
        file = {
            "location": location_of(arrival.path),
            "owner": arrival.owner,
            "photo_id": photo_id,
            "path": arrival.path,
            "manifest": None,
            "signature": arrival.signature,
            "taken": described.taken,
            "keywords": keywords,
            "shared": None,
        }
        rows = [file]
        if listing := arrival.listing:
            listed = {
                "location": location_of(arrival.path, listing.manifest),
                "manifest": listing.manifest,
                "signature": listing.signature,
                "taken": listing.taken,
                "keywords": _stored(listing.keywords),
                "shared": listing.shared,
            }
            rows.append(file | listed)
        upsert(self._connection, sources, rows)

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
                trimmed = {**source._asdict(), "keywords": left, "signature": ""}
                upsert(self._connection, sources, [trimmed])

    def vacate(self, photo_id: int, path: Path) -> tuple[Path, Sequence[AnyRow]]:
        """Another photo took this path. What was said there moves to one that has no file.

        Returns that path, and the sources as they were.
        """
        nowhere = path.with_name(f"replaced-{photo_id}-{path.name}")
        there = sources.delete().filter_by(photo_id=photo_id, path=path).returning(sources)
        vacated = self._connection.execute(there).all()
        rows = [
            {**row._asdict(), "path": nowhere, "location": location_of(nowhere, row.manifest)}
            for row in vacated
        ]
        upsert(self._connection, sources, rows)
        self.trim_missing(photo_id)
        return nowhere, vacated

    def keep_stale_rows(self, photo_id: int, vacated: Sequence[AnyRow]) -> None:
        """A manifest's row that shared the former photo must not pass for new, and share this."""
        emptied = {"photo_id": photo_id, "taken": None, "keywords": ()}
        rows = [
            {**row._asdict(), **emptied, "signature": _STALE + row.signature.removeprefix(_STALE)}
            for row in vacated
            if row.manifest
        ]
        upsert(self._connection, sources, rows)

    def hand_over(self, former_id: int, photo_id: int, only: Path | None) -> None:
        theirs = sources.update().filter_by(photo_id=former_id).values(photo_id=photo_id)
        self._connection.execute(theirs.filter_by(path=only) if only else theirs)

    def _of(self, photo_id: int) -> Sequence[AnyRow]:
        return self._connection.execute(select(sources).filter_by(photo_id=photo_id)).all()

    def _is_there(self, path: Path) -> bool:
        return is_there(self._library.locate(path))


def _stored(keywords: Iterable[Keyword]) -> list[list[str]]:
    return [[keyword.name, *keyword.parents] for keyword in keywords]
