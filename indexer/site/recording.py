"""Puts what a site says into the catalog. An item is a photo from the start, read or not."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import date, datetime
from pathlib import Path

from indexer.catalog import (
    Connection,
    batches,
    changes,
    consent,
    discards,
    erasing,
    failures,
    items,
    jobs,
    owners,
    photos,
    rankings,
    reconciling,
    scheduling,
    sources,
    standing,
    verdicts,
)
from indexer.catalog.batches import Origin
from indexer.catalog.changes import Change
from indexer.catalog.database import Catalog
from indexer.catalog.items import Item
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.photos import Picture, StoredPhoto
from indexer.catalog.verdicts import Verdict
from indexer.intake.arrivals import location_of
from indexer.intake.places import file_source, listed_source
from indexer.intake.receiving import Received, name_of
from indexer.photo_files import ITEMS, is_kept_by_site
from indexer.reading.dates import most_trusted
from indexer.reading.records import Description, Details, Listing, sign
from indexer.site.messages import Put
from tagger.words.normal_forms import normal_form

# The site's word stands where a manifest's would.
_MANIFEST = Path("site")


def writing(
    catalog: Catalog, ids: list[str], new_owners: Iterable[str] = ()
) -> AbstractContextManager[Connection]:
    """A transaction that holds these ids, their owners, and the owners that they are to have."""
    names = {*new_owners, *(f"item:{id}" for id in ids)}
    return catalog.writing_for(lambda connection: names | _owners_of(connection, ids))


class Recorder:
    """Works inside a transaction from `writing`."""

    def __init__(self, connection: Connection, batch_hours: int, urgency: Urgency) -> None:
        self._connection, self._batch_hours, self._urgency = connection, batch_hours, urgency

    def put(self, put: Put, upload: Received | None = None) -> bool:
        """Says whether anything changed. An upload that is not needed is discarded."""
        known = changes.load(self._connection, [put.id]).get(put.id)
        photo = self._photo_of(known)
        owner = owners.spelling(self._connection, put.owner)
        item = items.load(self._connection, [photo.id])[photo.id] if photo else None
        stale = known is not None and _is_stale(put.version, known)
        if upload and (stale or (photo and photo.owner == owner and _has_uploaded(photo, upload))):
            discards.note(self._connection, [upload.path], ())
            upload = None
        if stale:
            return False
        if photo and photo.owner != owner:
            erasing.erase_photos(self._connection, [photo.id], self._urgency)
            photo = item = None

        version = put.version if put.version is not None else known.version + 1 if known else 1
        changes.record(self._connection, put.id, version)
        repeated = known and known.version == version and known.state in ("waiting", "tagged")
        if repeated and item and item.signature == put.signature and not upload:
            return False
        photo = photo or self._create(put, owners.enrol(self._connection, owner))
        self._replace(photo, item or Item(photo.id), put, upload)
        return True

    def delete(self, id: str, version: int | None) -> int | None:
        """Returns the photo that was erased, if one was."""
        known = changes.load(self._connection, [id]).get(id)
        last = known.version if known else 0
        if version is not None and version < last:
            return None
        changes.record(self._connection, id, version or last)
        if known and known.photo_id:
            erasing.erase_photos(self._connection, [known.photo_id], self._urgency)
        return known.photo_id if known else None

    def describe(self, photo: StoredPhoto, item: Item, digest: str, seen: Description) -> None:
        """Take in what the original says of itself."""
        if digest != photo.digest:
            discards.note(self._connection, (), [photo.digest])
        sources.store(self._connection, [file_source(photo.id, photo.owner, photo.path, seen, "")])
        picture = Picture(digest, seen.media_type, seen.width, seen.height, seen.damage)
        self._place(photo, item, picture, seen.taken)

    def _create(self, put: Put, owner: str) -> StoredPhoto:
        origin = self._origin(put.id, put.taken, put.group)
        id = photos.add(
            self._connection,
            owner,
            batches.place(self._connection, owner, origin),
            Picture("", "application/octet-stream", 1, 1, None),
            path=ITEMS / sign(put.id),
            name=put.id,
            taken=put.taken,
            standing="unreadable",
            item=put.id,
        )
        return self._load(id)

    def _replace(self, photo: StoredPhoto, before: Item, put: Put, upload: Received | None) -> None:
        connection, id, urgency = self._connection, photo.id, self._urgency
        if photo.standing == "trashed":
            standing.change(connection, [id], "listed", urgency)
        if upload:
            photo = self._move(photo, upload.path, upload.name)
        elif put.source:
            name = name_of(put.source.partition("?")[0])
            photo = self._move(photo, ITEMS / sign(put.id), name)
        # The same address may hold other bytes by now.
        pending = bool(put.source or upload or before.pending or before.cause)
        said = put.source, put.taken, put.group, list(put.rejected), put.signature
        item = Item(id, *said, pending, before.read_from, before.read_digest)
        items.store(connection, [item])
        self._store_words(photo, put, before)
        if upload:
            self.describe(photo, item, upload.digest, upload.description)
        else:
            file = sources.find(connection, photo.owner, location_of(photo.path))
            self._place(photo, item, photo.picture, file.taken if file else None)
        if put.shared != photo.shared:
            consent.share_photos(connection, [id], put.shared, urgency)

        if pending:
            failures.forget_photos(connection, [id])
            owed = Owed(id, photo.owner, self._load(id).batch_id)
            jobs.owe(connection, Stage.ENCODE, [owed], urgency)
        reconciling.reconcile(connection, [id], urgency)
        if item.signature != before.signature:
            items.await_ranking(connection, [id])
            scheduling.owe_ranking(connection, [id], urgency)
        rankings.publish(connection, [id], urgency)

    def _store_words(self, photo: StoredPhoto, put: Put, before: Item) -> None:
        listing = Listing(
            _MANIFEST,
            0,
            taken=put.taken,
            precision=put.precision,
            keywords=put.tags,
            title=put.title,
        )
        sources.store(self._connection, [listed_source(photo.id, photo.owner, photo.path, listing)])
        # What its owner said in Tagrank's own pages stands, unless the site now says otherwise.
        withdrawn = [*before.rejected, *(normal_form(tag.name) for tag in put.tags)]
        given: dict[tuple[int, str], Verdict | None] = {(photo.id, key): None for key in withdrawn}
        given |= {(photo.id, key): Verdict(name, "removed") for key, name in put.rejected.items()}
        verdicts.write(self._connection, given)

    def _move(self, photo: StoredPhoto, path: Path, name: str) -> StoredPhoto:
        if path != photo.path:
            sources.remove_at(self._connection, photo.id, photo.path)
            if not is_kept_by_site(photo.path):
                discards.note(self._connection, [photo.path], ())
        photos.move(self._connection, photo.id, path, name)
        return photo._replace(path=path, name=name)

    def _place(
        self, photo: StoredPhoto, item: Item, picture: Picture, own: datetime | None
    ) -> None:
        """Give the photo its picture, and the date and batch that follow from all that is known."""
        connection, taken = self._connection, item.taken or own
        if item.taken and own:
            row = sources.find(connection, photo.owner, location_of(photo.path, _MANIFEST))
            precision = Details.from_json(row.details or {}).precision if row else None
            taken = most_trusted(Listing(_MANIFEST, 0, taken=item.taken, precision=precision), own)
        origin, batch_id = self._origin(photo.item or "", taken, item.group), photo.batch_id
        if origin.key != batches.origin_key(connection, batch_id):
            scheduling.owe_ranking(connection, [photo.id], self._urgency)
            batch_id = batches.place(connection, photo.owner, origin)
        photos.update(connection, photo.id, batch_id, picture, taken)
        if batch_id != photo.batch_id:
            items.drop_empty_batches(connection, [photo.batch_id])

    def _origin(self, id: str, taken: datetime | None, group: str | None) -> Origin:
        if taken:
            return batches.period(taken, self._batch_hours)
        if group:
            return Origin(f"group:{sign(group)}", group[:100])
        return Origin(f"item:{sign(id)}", f"Upload {date.today()}")

    def _photo_of(self, known: Change | None) -> StoredPhoto | None:
        return self._load(known.photo_id) if known and known.photo_id else None

    def _load(self, id: int) -> StoredPhoto:
        return photos.load(self._connection, [id])[id]


def _owners_of(connection: Connection, ids: list[str]) -> set[str]:
    return {each.owner for each in changes.load(connection, ids).values() if each.owner}


def _is_stale(version: int | None, known: Change) -> bool:
    """At one version a delete has the last word, since a message may come twice."""
    if version is None:
        return False
    return version < known.version or (version == known.version and known.state == "deleted")


def _has_uploaded(photo: StoredPhoto, upload: Received) -> bool:
    return photo.digest == upload.digest and not is_kept_by_site(photo.path)
