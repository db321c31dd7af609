"""Matches files to photos: new ones, copies, moves and edits."""

import logging
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, select

from indexer.catalog import batches, consent, jobs, owners, rankings, standing, statements, tables
from indexer.catalog.batches import Origin
from indexer.catalog.catching_up import lacking_regions
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import AnyRow, conflicting_insert
from indexer.catalog.tables import corrections, failures, features, photos
from indexer.intake.arrivals import Arrival
from indexer.intake.places import Places
from indexer.library import Library
from indexer.terminal import one_line
from tagger.words.normal_forms import normal_form

_new_photo = photos.insert().returning(photos.c.id)
_with_digest = select(photos).filter_by(owner=bindparam("owner"), digest=bindparam("digest"))

log = logging.getLogger(__name__)


class Registered(NamedTuple):
    photo_id: int
    batch_id: int
    new: bool


class Registrar:
    """Works inside one write transaction.

    An arrival's `twin` is the photo that has its bytes. Its `earlier` source is what was last
    read at its path, and `former` is the photo that lay there.
    """

    def __init__(
        self,
        library: Library,
        connection: Connection,
        urgency: Urgency,
        arriving: Set[tuple[str, str]] = frozenset(),
    ) -> None:
        """`arriving` has the owner and digest of every file of this import that was read."""
        self._library, self._connection, self._urgency = library, connection, urgency
        self._arriving, self._places = arriving, Places(library, connection)
        self._touched: set[int] = set()
        self._to_encode: list[Owed] = []
        # The photos whose sharing begins or ends.
        self._sharing: dict[int, bool] = {}

    def register(self, arrivals: Sequence[Arrival]) -> list[Registered]:
        typed = dict.fromkeys(arrival.owner for arrival in arrivals)
        names = {name: owners.enrol(self._connection, name) for name in typed}
        registered = [self._register(replace(each, owner=names[each.owner])) for each in arrivals]
        for shared in (True, False):
            if ids := [id for id in self._sharing if self._sharing[id] == shared]:
                consent.share_photos(self._connection, ids, shared, self._urgency)
        jobs.owe(self._connection, Stage.ENCODE, self._to_encode, self._urgency)
        behind = lacking_regions(self._connection, self._touched)
        jobs.owe(self._connection, Stage.ENCODE, behind, Urgency.UPKEEP)
        statements.settle(self._connection, self._touched, self._urgency)
        if not any(arrival.reference for arrival in arrivals):
            rankings.publish(self._connection, self._touched, self._urgency)
        return registered

    def _register(self, arrival: Arrival) -> Registered:
        same = {"owner": arrival.owner, "digest": arrival.digest}
        twin = self._connection.execute(_with_digest, same).first()
        earlier = self._places.find(arrival.owner, arrival.path)
        former = self._row(photos, earlier.photo_id) if earlier else None
        vacated: Sequence[AnyRow] = ()
        if earlier and former and self._is_another_photo(arrival, twin, earlier, former):
            nowhere, vacated = self._places.vacate(former.id, arrival.path)
            copies = self._places.other_copies(former.id, arrival.path)
            self._leave(former, arrival.path, copies[0] if copies else nowhere)
            earlier = former = None
        # An edited file stays the same photo, unless a copy still has the old bytes.
        edited = former and not twin and not self._places.other_copies(former.id, arrival.path)
        photo = twin or (former if edited else None)
        result = self._update(photo, arrival, earlier) if photo else self._create(arrival)

        self._places.keep_stale_rows(result.photo_id, vacated)
        self._heed_manifest(result.photo_id, arrival)
        self._places.record(result.photo_id, arrival, earlier)
        if former and former.id != result.photo_id:
            self._part(former, result.photo_id, arrival.path)
        if photo:
            self._places.trim_missing(photo.id)
        self._import_verdicts(result.photo_id, arrival)
        self._touched.add(result.photo_id)
        return result

    def _is_another_photo(
        self, arrival: Arrival, twin: AnyRow | None, earlier: AnyRow, former: AnyRow
    ) -> bool:
        """Whether new bytes at a path come from a renaming or another picture, not an edit."""
        if former.digest == arrival.digest:
            return False
        if (former.owner, former.digest) in self._arriving:
            return True
        if arrival.overwrite == (former.digest, "replaced"):
            return True
        # An edit that is known already reached a copy a moment ago, or has the same capture time.
        same_moment = earlier.taken and earlier.taken == arrival.description.taken
        return twin is not None and self._has(features, twin.id) and not same_moment

    def _create(self, arrival: Arrival) -> Registered:
        origin = self._origin(arrival.taken) or arrival.fallback
        batch_id = batches.place(self._connection, arrival.owner, origin)
        values = {
            **_pixels(arrival),
            "owner": arrival.owner,
            "batch_id": batch_id,
            "path": arrival.path,
            "name": arrival.name,
            "taken": arrival.taken,
            "standing": "reference" if arrival.reference else "listed",
            "version": 0,
        }
        id = self._connection.execute(_new_photo, values).scalar_one()
        self._to_encode.append(Owed(id, arrival.owner, batch_id))
        return Registered(id, batch_id, new=True)

    def _update(self, photo: AnyRow, arrival: Arrival, earlier: AnyRow | None) -> Registered:
        # Reading an unchanged date again must not undo a manifest's.
        redated = earlier and earlier.taken != arrival.description.taken
        if redated or not photo.taken or (arrival.listing and arrival.listing.taken):
            taken = arrival.taken or photo.taken
        else:
            taken = photo.taken
        batch_id = self._rebatch(photo, taken)
        values = {**_pixels(arrival), "taken": taken, "batch_id": batch_id}
        if photo.path not in [arrival.path, *self._places.other_copies(photo.id, arrival.path)]:
            values |= {"path": arrival.path, "name": arrival.name}
        self._connection.execute(photos.update().filter_by(id=photo.id).values(values))

        same_picture = photo.digest == arrival.digest or arrival.overwrite == (
            photo.digest,
            "resaved",
        )
        if photo.shared_in and not same_picture:
            path = one_line(arrival.path)
            log.warning("%s: the picture has changed, so it is no longer shared", path)
            self._sharing[photo.id] = False

        same = (photo.digest, photo.batch_id) == (arrival.digest, batch_id)
        if not same or not self._has(features, photo.id) or self._has(failures, photo.id):
            self._to_encode.append(Owed(photo.id, photo.owner, batch_id))
        return Registered(photo.id, batch_id, new=False)

    def _heed_manifest(self, photo_id: int, arrival: Arrival) -> None:
        """A manifest's word counts once, or it would undo what the owner chose since."""
        listing = arrival.listing
        if not listing or listing.shared is None:
            return
        if not self._places.has_said(photo_id, arrival, listing):
            self._sharing[photo_id] = listing.shared

    def _origin(self, taken: datetime | None) -> Origin | None:
        return batches.period(taken, self._library.settings.batch_hours) if taken else None

    def _rebatch(self, photo: AnyRow, taken: datetime | None) -> int:
        origin = taken != photo.taken and self._origin(taken)
        if not origin or origin.key == self._row(tables.batches, photo.batch_id).origin:
            return photo.batch_id
        statements.owe_ranking(self._connection, [photo.id], self._urgency)
        return batches.place(self._connection, photo.owner, origin)

    def _leave(self, photo: AnyRow, path: Path, new_path: Path) -> None:
        self._touched.add(photo.id)
        if photo.path == path:
            moved = {"path": new_path, "name": printable(new_path.name)}
            self._connection.execute(photos.update().filter_by(id=photo.id).values(moved))

    def _part(self, former: AnyRow, photo_id: int, path: Path) -> None:
        """The file at `path` now is another photo, and takes what was said of it along."""
        said = statements.load_corrections(self._connection, [former.id])[former.id]
        self._add_verdicts([{**row._asdict(), "photo_id": photo_id} for row in said])
        if copies := self._places.other_copies(former.id, path):
            self._places.hand_over(former.id, photo_id, only=path)
            self._leave(former, path, copies[0])
        else:
            self._places.hand_over(former.id, photo_id, only=None)
            standing.erase(self._connection, [former.id], self._urgency)

    def _import_verdicts(self, photo_id: int, arrival: Arrival) -> None:
        names = {"removed": arrival.description.removed}
        if listing := arrival.listing:
            names = {"removed": listing.removed + names["removed"], "dropped": listing.dropped}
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

    def _row(self, table: Table, id: int) -> AnyRow:
        return self._connection.execute(select(table).filter_by(id=id)).one()

    def _has(self, table: Table, photo_id: int) -> bool:
        return bool(self._connection.scalar(select(table.c.photo_id).filter_by(photo_id=photo_id)))


def _pixels(arrival: Arrival) -> dict[str, Any]:
    shown = {
        name: getattr(arrival.description, name)
        for name in ("media_type", "width", "height", "damage")
    }
    return {"digest": arrival.digest, **shown}
