"""Matches files to photos: new ones, copies, moves and edits."""

import hashlib
import os
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from indexer.catalog import batches, jobs, rankings, standing, statements, tables
from indexer.catalog.batches import Origin
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import AnyRow, conflicting_insert, upsert
from indexer.catalog.tables import corrections, features, photos, sources
from indexer.library import Library
from indexer.originals import is_there
from indexer.reading.records import Description
from tagger.lexicon import normal_form


@dataclass(frozen=True)
class Arrival:
    owner: str
    path: Path
    name: str
    # Tells apart the same file as found in its folder and as listed by each manifest.
    location: str
    signature: str
    digest: str
    description: Description
    # The batch for a photo without a date.
    fallback: Origin
    reference: bool = False
    shared: bool = False
    dropped: Sequence[str] = ()


class Registered(NamedTuple):
    photo_id: int
    batch_id: int
    new: bool


def location_of(path: Path, manifest: Path | None = None) -> str:
    both = os.fsencode(path) + b"\0" + os.fsencode(manifest or "")
    return hashlib.blake2b(both, digest_size=16).hexdigest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_new_photo = photos.insert().returning(photos.c.id)
_with_digest = select(photos).filter_by(owner=bindparam("owner"), digest=bindparam("digest"))
_at_location = (
    select(photos)
    .join(sources)
    .where(sources.c.owner == bindparam("owner"), sources.c.location == bindparam("location"))
)


class Registrar:
    """Works inside one write transaction."""

    def __init__(
        self,
        library: Library,
        connection: Connection,
        urgency: Urgency,
        arriving: Set[tuple[str, str]] = frozenset(),
    ) -> None:
        """`arriving` has the owner and digest of every file of this import that was read."""
        self._library, self._connection, self._urgency = library, connection, urgency
        self._arriving = arriving
        self._touched: set[int] = set()
        self._to_encode: list[Owed] = []

    def register(self, arrivals: Sequence[Arrival]) -> list[Registered]:
        registered = [self._register(arrival) for arrival in arrivals]
        jobs.owe(self._connection, Stage.ENCODE, self._to_encode, self._urgency)
        statements.settle(self._connection, self._touched, self._urgency)
        if not any(arrival.reference for arrival in arrivals):
            rankings.publish(self._connection, self._touched, self._urgency)
        return registered

    def _register(self, arrival: Arrival) -> Registered:
        find = {"owner": arrival.owner, "digest": arrival.digest, "location": arrival.location}
        twin = self._connection.execute(_with_digest, find).first()
        former = self._connection.execute(_at_location, find).first()
        if former and former.digest != arrival.digest and self._has_moved(former):
            self._vacate(former, arrival.path)
            former = None
        # An edited file stays the same photo, unless a copy still has the old bytes.
        edited = former and not twin and not self._other_copies(former.id, arrival.path)
        if photo := twin or (former if edited else None):
            result = self._update(photo, arrival, reread=former is not None)
        else:
            result = self._create(arrival)

        keywords = [[keyword.name, *keyword.parents] for keyword in arrival.description.keywords]
        if former and not arrival.description.complete:
            # What could not be read this time was not removed.
            earlier = select(sources.c.keywords).filter_by(
                owner=arrival.owner, location=arrival.location
            )
            before = self._connection.execute(earlier).scalar_one()
            keywords += [each for each in before if each not in keywords]
        source = {"photo_id": result.photo_id, "path": arrival.path, "keywords": keywords}
        source |= {name: getattr(arrival, name) for name in ("location", "owner", "signature")}
        upsert(self._connection, sources, [source])
        if former and former.id != result.photo_id:
            self._part(former, result.photo_id, arrival.path)
        self._import_verdicts(result.photo_id, arrival)
        self._touched.add(result.photo_id)
        return result

    def _create(self, arrival: Arrival) -> Registered:
        batch_id = self._batch(arrival, shared=arrival.shared)
        values = {
            **_pixels(arrival),
            "owner": arrival.owner,
            "batch_id": batch_id,
            "path": arrival.path,
            "name": arrival.name,
            "taken": arrival.description.taken,
            "standing": "reference" if arrival.reference else "listed",
            "version": 0,
        }
        id = self._connection.execute(_new_photo, values).scalar_one()
        self._to_encode.append(Owed(id, arrival.owner, batch_id))
        return Registered(id, batch_id, new=True)

    def _update(self, photo: AnyRow, arrival: Arrival, *, reread: bool) -> Registered:
        values = {**_pixels(arrival), "batch_id": photo.batch_id}
        if photo.path not in [arrival.path, *self._other_copies(photo.id, arrival.path)]:
            values |= {"path": arrival.path, "name": arrival.name}
        if photo.standing == "unreadable":
            values["standing"] = "listed"
        taken = arrival.description.taken
        if taken and taken != photo.taken and (reread or photo.taken is None):
            values |= {"taken": taken, "batch_id": self._rebatch(photo, arrival)}
        self._connection.execute(photos.update().filter_by(id=photo.id).values(values))

        encoded = self._connection.scalar(select(features.c.photo_id).filter_by(photo_id=photo.id))
        if not encoded or photo.digest != arrival.digest or values["batch_id"] != photo.batch_id:
            self._to_encode.append(Owed(photo.id, photo.owner, values["batch_id"]))
        self._carry_over(photo.id, arrival)
        return Registered(photo.id, values["batch_id"], new=False)

    def _batch(self, arrival: Arrival, *, shared: bool) -> int:
        return batches.place(self._connection, arrival.owner, self._origin(arrival), shared=shared)

    def _origin(self, arrival: Arrival) -> Origin:
        taken, hours = arrival.description.taken, self._library.settings.batch_hours
        return batches.period(taken, hours) if taken else arrival.fallback

    def _rebatch(self, photo: AnyRow, arrival: Arrival) -> int:
        old = self._connection.execute(select(tables.batches).filter_by(id=photo.batch_id)).one()
        if old.origin == self._origin(arrival).key:
            return old.id
        statements.owe_ranking(self._connection, [photo.id], self._urgency)
        return self._batch(arrival, shared=old.shared)

    def _sources(self, photo_id: int) -> Sequence[AnyRow]:
        return self._connection.execute(select(sources).filter_by(photo_id=photo_id)).all()

    def _other_copies(self, photo_id: int, path: Path) -> list[Path]:
        others = {source.path for source in self._sources(photo_id)} - {path}
        return sorted(other for other in others if is_there(self._library.locate(other)))

    def _carry_over(self, photo_id: int, arrival: Arrival) -> None:
        """After a move, the old place keeps only the keywords that did not come along.

        So those are not lost, and the others can be removed in the new place. Should the old
        file return, its blank signature has it read again.
        """
        arrived = {normal_form(keyword.name) for keyword in arrival.description.keywords}
        for source in self._sources(photo_id):
            if not is_there(self._library.locate(source.path)):
                left = [each for each in source.keywords if normal_form(each[0]) not in arrived]
                emptied = {**source._asdict(), "keywords": left, "signature": ""}
                upsert(self._connection, sources, [emptied])

    def _has_moved(self, photo: AnyRow) -> bool:
        """Its bytes turned up elsewhere, so another file took its name, as in a renumbering."""
        return (photo.owner, photo.digest) in self._arriving

    def _vacate(self, photo: AnyRow, path: Path) -> None:
        self._connection.execute(sources.delete().filter_by(photo_id=photo.id, path=path))
        self._leave(photo, path)

    def _leave(self, photo: AnyRow, path: Path) -> None:
        self._touched.add(photo.id)
        if photo.path == path and (copies := self._other_copies(photo.id, path)):
            moved = {"path": copies[0], "name": printable(copies[0].name)}
            self._connection.execute(photos.update().filter_by(id=photo.id).values(moved))

    def _part(self, former: AnyRow, photo_id: int, path: Path) -> None:
        """The file at `path` now is another photo, and takes what was said of it along."""
        said = statements.load_corrections(self._connection, [former.id])[former.id]
        self._add_verdicts([{**row._asdict(), "photo_id": photo_id} for row in said])
        copies = self._other_copies(former.id, path)
        leaving = sources.update().filter_by(photo_id=former.id).values(photo_id=photo_id)
        self._connection.execute(leaving.filter_by(path=path) if copies else leaving)
        if copies:
            self._leave(former, path)
        else:
            standing.erase(self._connection, [former.id], self._urgency)

    def _import_verdicts(self, photo_id: int, arrival: Arrival) -> None:
        names = {"removed": arrival.description.removed, "dropped": arrival.dropped}
        self._add_verdicts(
            [
                {"photo_id": photo_id, "key": normal_form(name), "name": name, "verdict": verdict}
                for verdict in names
                for name in names[verdict]
            ]
        )

    def _add_verdicts(self, rows: Sequence[dict[str, Any]]) -> None:
        """What was said of the photo in Tagrank itself prevails."""
        if rows:
            insert = conflicting_insert(self._connection, corrections)
            self._connection.execute(insert.on_conflict_do_nothing(), rows)


def _pixels(arrival: Arrival) -> dict[str, Any]:
    shown = {name: getattr(arrival.description, name) for name in ("media_type", "width", "height")}
    return {"digest": arrival.digest, **shown}
