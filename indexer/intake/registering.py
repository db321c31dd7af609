"""Matches files to photos: new ones, copies, moves and edits."""

import logging
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from indexer.catalog import (
    Connection,
    batches,
    consent,
    failures,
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
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.photos import Picture, StoredPhoto
from indexer.catalog.sources import Source
from indexer.catalog.verdicts import Verdict
from indexer.intake.arrivals import Arrival
from indexer.intake.places import Places
from indexer.photo_files import PhotoFiles
from indexer.terminal import one_line
from tagger.words.normal_forms import normal_form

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
        connection: Connection,
        files: PhotoFiles,
        batch_hours: int,
        urgency: Urgency,
        arriving: Set[tuple[str, str]] = frozenset(),
    ) -> None:
        """`arriving` has the owner and digest of every file of this import that was read."""
        self._connection, self._batch_hours, self._urgency = connection, batch_hours, urgency
        self._arriving, self._places = arriving, Places(connection, files)
        self._touched: set[int] = set()
        self._to_encode: dict[int, Owed] = {}
        # The photos whose sharing begins or ends.
        self._sharing: dict[int, bool] = {}

    def register(
        self,
        arrivals: Sequence[Arrival],
        before_reconciling: Callable[[list[Registered]], object] = lambda _: None,
    ) -> list[Registered]:
        typed = dict.fromkeys(arrival.owner for arrival in arrivals)
        names = {name: owners.enrol(self._connection, name) for name in typed}
        registered = [self._register(replace(each, owner=names[each.owner])) for each in arrivals]
        for shared in (True, False):
            if ids := [id for id in self._sharing if self._sharing[id] == shared]:
                consent.share_photos(self._connection, ids, shared, self._urgency)
        jobs.owe(self._connection, Stage.ENCODE, self._to_encode.values(), self._urgency)
        behind = scheduling.lacking_regions(self._connection, self._touched)
        jobs.owe(self._connection, Stage.ENCODE, behind, Urgency.UPKEEP)
        self._places.hearing.conclude()
        before_reconciling(registered)
        published = reconciling.reconcile(self._connection, self._touched, self._urgency)
        if not any(arrival.reference for arrival in arrivals):
            rankings.publish(self._connection, self._touched.difference(published), self._urgency)
        return registered

    def _register(self, arrival: Arrival) -> Registered:
        twin = photos.with_digest(self._connection, arrival.owner, arrival.digest)
        earlier = self._places.find(arrival.owner, arrival.path)
        leader = self._leader_of(arrival)
        is_own_photo = twin or (earlier and not earlier.alternate)
        if not is_own_photo and (joined := self._join(arrival, earlier, leader)):
            return joined
        if earlier and earlier.alternate:
            self._touched.add(earlier.photo_id)
            earlier = None
        result = self._match(arrival, twin, earlier or (None if twin else self._renamed(arrival)))
        is_upgrade = earlier is not None and earlier.details is None
        return (leader and self._absorb(result.photo_id, leader, arrival, is_upgrade)) or result

    def _match(
        self, arrival: Arrival, twin: StoredPhoto | None, earlier: Source | None
    ) -> Registered:
        former = self._photo_at(earlier) if earlier else None
        vacated: Sequence[Source] = ()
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

    def _renamed(self, arrival: Arrival) -> Source | None:
        """What was last read of the file under its former name."""
        source = arrival.former_path and self._places.find(arrival.owner, arrival.former_path)
        if not source or arrival.overwrite != (self._photo_at(source).digest, "resaved"):
            return None
        if self._places.other_copies(source.photo_id, arrival.path):
            return None
        self._places.leave_renamed(source)
        return source

    def _leader_of(self, arrival: Arrival) -> StoredPhoto | None:
        """The photo that is shown in its place. A whole file is not hidden behind a damaged one."""
        source = arrival.shown_as and self._places.find(arrival.owner, arrival.shown_as)
        photo = self._photo_at(source) if source else None
        if not photo or photo.damage or photo.standing == "unreadable":
            return None
        return photo if (photo.standing == "reference") == arrival.reference else None

    def _join(
        self, arrival: Arrival, earlier: Source | None, leader: StoredPhoto | None
    ) -> Registered | None:
        """Register a file that is no photo of its own, but a RAW file or an original of one."""
        known = None if leader else self._as_alternate(arrival, earlier)
        if not (photo := leader or (known and self._photo_at(known))):
            return None
        if earlier and earlier.photo_id != photo.id:
            self._touched.add(earlier.photo_id)
            earlier = None
        if known and self._places.has_lost(photo):
            sources.promote(self._connection, photo.id, known.alternate)
            result = self._update(photo, arrival, earlier)
            self._places.record(photo.id, arrival, earlier)
        else:
            result = Registered(photo.id, self._fill_in_date(photo, arrival.taken), new=False)
            self._places.record(photo.id, arrival, earlier, is_alternate=True)
        self._places.trim_missing(photo.id)
        self._import_verdicts(photo.id, arrival)
        self._touched.add(photo.id)
        return result

    def _as_alternate(self, arrival: Arrival, earlier: Source | None) -> Source | None:
        """What was last read of it, if it has been moved, copied or given other keywords."""
        same_moment = earlier and earlier.taken and earlier.taken == arrival.description.taken
        if earlier and (same_moment or earlier.alternate == arrival.digest):
            return earlier
        if not arrival.path.is_absolute():
            return None
        return sources.with_alternate(self._connection, arrival.owner, arrival.digest)

    def _absorb(
        self, photo_id: int, leader: StoredPhoto, arrival: Arrival, is_upgrade: bool
    ) -> Registered | None:
        """A photo becomes an alternate of its leader, unless their owner has treated them apart."""
        photo = photos.load(self._connection, [photo_id])[photo_id]
        is_uploaded = not all(
            each.is_absolute() for each in self._places.other_copies(photo_id, arrival.path)
        )
        if photo_id == leader.id or photo.standing != leader.standing or is_uploaded:
            return None
        # A private photo's words stay private, and an upgrade ends no sharing.
        if photo.shared != leader.shared and (leader.shared or is_upgrade):
            return None
        if photo.shared and not leader.shared:
            log.warning(
                "%s: it is now shown as %s, which is not shared",
                *map(one_line, (arrival.path, leader.name)),
            )
        self._places.hearing.hand_over(photo_id, leader.id)
        sources.make_alternates(self._connection, photo, leader.id)
        self._erase(photo_id)
        self._touched.add(leader.id)
        return Registered(leader.id, self._fill_in_date(leader, photo.taken), new=False)

    def _fill_in_date(self, photo: StoredPhoto, taken: datetime | None) -> int:
        """Returns its batch."""
        if photo.taken or not taken:
            return photo.batch_id
        batch_id = self._rebatch(photo, taken)
        photos.update(self._connection, photo.id, batch_id, photo.picture, taken)
        self._to_encode[photo.id] = Owed(photo.id, photo.owner, batch_id)
        return batch_id

    def _erase(self, photo_id: int) -> None:
        self._to_encode.pop(photo_id, None)
        standing.erase(self._connection, [photo_id], self._urgency)

    def _is_another_photo(
        self, arrival: Arrival, twin: StoredPhoto | None, earlier: Source, former: StoredPhoto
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
        return twin is not None and self._is_encoded(twin.id) and not same_moment

    def _create(self, arrival: Arrival) -> Registered:
        origin = self._origin(arrival.taken) or arrival.fallback
        batch_id = batches.place(self._connection, arrival.owner, origin)
        id = photos.add(
            self._connection,
            arrival.owner,
            batch_id,
            _picture(arrival),
            path=arrival.path,
            name=arrival.name,
            taken=arrival.taken,
            standing="reference" if arrival.reference else "listed",
        )
        self._to_encode[id] = Owed(id, arrival.owner, batch_id)
        return Registered(id, batch_id, new=True)

    def _update(self, photo: StoredPhoto, arrival: Arrival, earlier: Source | None) -> Registered:
        if not photo.taken or _is_redated(photo, arrival, earlier):
            taken = arrival.taken or photo.taken
        else:
            taken = photo.taken
        batch_id = self._rebatch(photo, taken)
        photos.update(self._connection, photo.id, batch_id, _picture(arrival), taken)
        if photo.path not in [arrival.path, *self._places.other_copies(photo.id, arrival.path)]:
            photos.move(self._connection, photo.id, arrival.path, arrival.name)

        if photo.standing == "missing":
            standing.change(self._connection, [photo.id], "listed", self._urgency)

        resaved = arrival.overwrite == (photo.digest, "resaved")
        if photo.shared and not (photo.digest == arrival.digest or resaved):
            path = one_line(arrival.path)
            log.warning("%s: the picture has changed, so it is no longer shared", path)
            self._sharing[photo.id] = False

        same = (photo.digest, photo.batch_id) == (arrival.digest, batch_id)
        whole = same and self._is_encoded(photo.id)
        if not whole or failures.has_failed(self._connection, photo.id):
            self._to_encode[photo.id] = Owed(photo.id, photo.owner, batch_id)
        return Registered(photo.id, batch_id, new=False)

    def _heed_manifest(self, photo_id: int, arrival: Arrival) -> None:
        """A manifest's word counts once, or it would undo what the owner chose since."""
        listing = arrival.listing
        if not listing or listing.shared is None:
            return
        if not self._places.has_said(photo_id, arrival, listing):
            self._sharing[photo_id] = listing.shared

    def _origin(self, taken: datetime | None) -> Origin | None:
        return batches.period(taken, self._batch_hours) if taken else None

    def _rebatch(self, photo: StoredPhoto, taken: datetime | None) -> int:
        origin = taken != photo.taken and self._origin(taken)
        if not origin or origin.key == batches.origin_key(self._connection, photo.batch_id):
            return photo.batch_id
        scheduling.owe_ranking(self._connection, [photo.id], self._urgency)
        return batches.place(self._connection, photo.owner, origin)

    def _leave(self, photo: StoredPhoto, path: Path, new_path: Path) -> None:
        self._touched.add(photo.id)
        if photo.path == path:
            photos.move(self._connection, photo.id, new_path, printable(new_path.name))

    def _part(self, former: StoredPhoto, photo_id: int, path: Path) -> None:
        """The file at `path` now is another photo, and takes what was said of it along."""
        self._places.hearing.hand_over(former.id, photo_id)
        if copies := self._places.other_copies(former.id, path):
            sources.hand_over(self._connection, former.id, photo_id, only=path)
            self._leave(former, path, copies[0])
        else:
            sources.hand_over(self._connection, former.id, photo_id, only=None)
            self._erase(former.id)

    def _import_verdicts(self, photo_id: int, arrival: Arrival) -> None:
        """What was said of the photo in Tagrank itself prevails."""
        if listing := arrival.listing:
            given = [Verdict(name, "removed") for name in listing.removed]
            given += [Verdict(name, "dropped") for name in listing.dropped]
            keyed = [(normal_form(each.name), each) for each in given]
            verdicts.fill_in(self._connection, photo_id, keyed)

    def _photo_at(self, source: Source) -> StoredPhoto:
        return photos.load(self._connection, [source.photo_id])[source.photo_id]

    def _is_encoded(self, photo_id: int) -> bool:
        return bool(photos.encoded_among(self._connection, [photo_id]))


def _is_redated(photo: StoredPhoto, arrival: Arrival, earlier: Source | None) -> bool:
    """A manifest's date holds until the file's is edited, not merely renamed or read better."""
    if arrival.listing and arrival.listing.taken:
        return True
    if not earlier or earlier.taken == arrival.description.taken:
        return False
    edited = earlier.details is not None and not arrival.description.dated_by_name
    return edited or photo.taken == earlier.taken


def _picture(arrival: Arrival) -> Picture:
    shown = arrival.description
    return Picture(arrival.digest, shown.media_type, shown.width, shown.height, shown.damage)
