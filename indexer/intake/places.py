"""Where a photo's files lie, and what each of them and each manifest says about it."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from indexer.catalog import Connection, photos, sources
from indexer.catalog.failures import printable
from indexer.catalog.photos import StoredPhoto
from indexer.catalog.sources import Source
from indexer.intake.arrivals import Arrival, location_of
from indexer.intake.hearing import Hearing
from indexer.intake.presence import Presence, presence
from indexer.photo_files import PhotoFiles
from indexer.reading.records import Description, Keyword, Listing
from tagger.words.normal_forms import normal_form

# Marks the signature of a manifest's row that was last read for another photo.
_STALE = "replaced:"
_COMPANION_ENDS = (".xmp", ".XMP", ".json", ".supplemental-metadata.json")


class Places:
    """A file and a manifest's row each have a source, so that either can drop its own keywords."""

    def __init__(self, connection: Connection, files: PhotoFiles) -> None:
        self._connection, self._files = connection, files
        self.hearing = Hearing(connection)

    def find(self, owner: str, path: Path, manifest: Path | None = None) -> Source | None:
        return sources.find(self._connection, owner, location_of(path, manifest))

    def has_said(self, photo_id: int, arrival: Arrival, listing: Listing) -> bool:
        """Whether this manifest has given its word on sharing before, here or for this photo."""
        if here := self.find(arrival.owner, arrival.path, listing.manifest):
            rows = [here]
        else:
            rows = [each for each in self._of(photo_id) if each.manifest == listing.manifest]
        return any(_has_said(row, listing) for row in rows)

    def other_copies(self, photo_id: int, path: Path) -> list[Path]:
        copies = {each.path for each in self._of(photo_id) if not each.alternate} - {path}
        return sorted(filter(self._files.has, copies))

    def has_lost(self, photo: StoredPhoto, root: Path | None = None) -> bool:
        """Whether every file with its bytes was deleted. `root` is a folder that is there."""
        return not self._remaining(photo, root)

    def leave_deleted(self, photo: StoredPhoto, root: Path) -> None:
        """One of its files was deleted, and it has another."""
        if photo.path not in (remaining := self._remaining(photo, root)):
            path = max(remaining, key=self._files.has)
            photos.move(self._connection, photo.id, path, printable(path.name))
        self._trim(photo.id, lambda source: self._presence(source, root) == "gone")

    def record(
        self, photo_id: int, arrival: Arrival, earlier: Source | None, *, is_alternate: bool = False
    ) -> None:
        owner, path, described = arrival.owner, arrival.path, arrival.description
        file = file_source(photo_id, owner, path, described, arrival.signature)
        file = self.hearing.of_file(file, described, earlier)
        if earlier and not described.complete:
            # What could not be read this time was not removed.
            kept = [each for each in earlier.keywords if each not in file.keywords]
            details = (earlier.details or {}) | (file.details or {})
            file = file._replace(keywords=[*file.keywords, *kept], details=details)
        root = arrival.root
        if earlier and earlier.path == path:
            root = widest_root(root, earlier.root, earlier.mount)
        # Only a scan of a folder confirms a root that an upgrade guessed.
        is_guess = earlier and earlier.root and not (earlier.mount or arrival.root)
        mount = None if is_guess else arrival.mount or (earlier.mount if earlier else None)
        rows = [file._replace(root=root, mount=mount)]
        if arrival.listing:
            rows.append(self.hearing.of_row(listed_source(photo_id, owner, path, arrival.listing)))
        alternate = arrival.digest if is_alternate else None
        sources.store(self._connection, [each._replace(alternate=alternate) for each in rows])

    def trim_missing(self, photo_id: int) -> None:
        self._trim(photo_id, lambda source: not self._files.has(source.path))

    def leave_renamed(self, earlier: Source) -> None:
        """Forget the place of a renamed file, unless a sidecar with its words stayed behind."""
        stem, name = earlier.path.with_suffix(""), earlier.path
        left = (f"{each}{end}" for each in (stem, name) for end in _COMPANION_ENDS)
        if not any(map(os.path.lexists, left)):
            sources.remove_file(self._connection, earlier)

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

    def _remaining(self, photo: StoredPhoto, root: Path | None) -> list[Path]:
        """The paths of its files that are there, or on a drive that is away and was not left."""
        return [
            each.path
            for each in self._of(photo.id)
            if not (each.alternate or each.manifest)
            if (found := self._presence(each, root)) == "there"
            or (found == "away" and (each.signature or each.path == photo.path))
        ]

    def _presence(self, source: Source, root: Path | None) -> Presence:
        if not source.path.is_absolute():
            return "there"
        within = root if root and source.path.is_relative_to(root) else source.root
        return presence(source.path, within, source.mount)

    def _trim(self, photo_id: int, is_left: Callable[[Source], bool]) -> None:
        """After a move, the old place keeps only the keywords that did not come along.

        So those are not lost, and the others can be removed in the new place. Should the old
        file return, its blank signature has it read again.
        """
        everywhere = self._of(photo_id)
        missing = list(filter(is_left, everywhere))
        came = {
            (source.manifest, normal_form(name))
            for source in everywhere
            if source not in missing
            for name, *_ in source.keywords
        }
        for source in missing:
            left = [k for k in source.keywords if (source.manifest, normal_form(k[0])) not in came]
            if left != source.keywords or (source.signature and not source.manifest):
                sources.store(self._connection, [source._replace(keywords=left, signature="")])


def widest_root(new: Path | None, known: Path | None, mount: Path | None) -> Path | None:
    """Adding a folder within an added one takes no words away. Without a mount, it was a guess."""
    if new and known and mount:
        return known if new.is_relative_to(known) else new
    return new or known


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


def _has_said(row: Source, listing: Listing) -> bool:
    if row.details is not None:
        return row.shared == listing.shared

    # The first format kept only the row's signature, which had no title or precision.
    def was(shared: bool | None) -> bool:
        then = replace(listing, shared=shared, title=None, caption=None, precision=None)
        return row.signature.removeprefix(_STALE) == then.signature

    # Where more has changed, nobody knows what it said, and so nothing is shared.
    return not (was(False) or was(None)) if listing.shared else was(False)


def _stored(keywords: Iterable[Keyword]) -> list[list[str]]:
    return [[keyword.name, *keyword.parents] for keyword in keywords]
