"""The encode stage: from a photo's file to its features and its thumbnail."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from indexer.catalog import (
    discards,
    examples,
    facts,
    failures,
    items,
    jobs,
    photos,
    rankings,
    reconciling,
    scheduling,
    vectors,
)
from indexer.catalog.database import Catalog
from indexer.catalog.failures import Failed
from indexer.catalog.jobs import Claim, Urgency
from indexer.catalog.models import owe_training_if_due
from indexer.catalog.photos import StoredPhoto
from indexer.photo_files import PhotoFiles
from indexer.pipeline.loading import Models
from indexer.reading.description import describe
from indexer.reading.pixels import load_pixels
from indexer.reading.records import Candidate, UnreadableFile
from indexer.site.fetching import SourceFailing
from indexer.site.originals import Fetched, Originals, Outcome
from indexer.terminal import one_line
from indexer.thumbnails import SHORTER_SIDE
from tagger.encoders.interface import Encoded, Encoder
from tagger.photos import Photo

PHOTOS_AT_ONCE = 48
# Each thread may hold a large photo.
_DECODERS = min(os.cpu_count() or 1, 4)

log = logging.getLogger(__name__)


def run(
    claim: Claim, catalog: Catalog, models: Models, files: PhotoFiles, originals: Originals
) -> None:
    encoder = models.encoder()
    with catalog.reading() as connection:
        rows = photos.load(connection, claim.ids)
        said = items.load(connection, [id for id in rows if rows[id].item])
    remote = {rows[id]: item.source for id, item in said.items() if item.source}
    with originals.fetching(remote) as fetched, ThreadPoolExecutor(_DECODERS) as pool:
        prepare = partial(_prepare, files, encoder)
        outcomes = list(pool.map(prepare, rows.values(), map(fetched.get, rows)))
    failed = {
        each.photo_id: each for each in outcomes if isinstance(each, Failed) and each.photo_id
    }
    inputs = {
        id: each for id, each in zip(rows, outcomes, strict=True) if not isinstance(each, Failed)
    }
    digests = {id: _digest(rows[id], fetched.get(id)) for id in inputs.keys() & said}
    encoded = _encode(catalog, encoder, inputs, digests)
    # An older library's photos were not looked at for this when they were added.
    older = inputs.keys() - said if claim.urgency is Urgency.UPKEEP else ()
    damaged = {id: damage for id in older if (damage := _damage(files, rows[id]))}
    broken = {id for id, each in failed.items() if id not in said and files.has(each.path)}

    with catalog.storing(claim.owners) as connection:
        if facts.get(connection, "encoder")["name"] != encoder.name:
            jobs.release(connection, claim)
            return
        done = set(map(int, jobs.finish(connection, claim)))
        doubtful = done & failed.keys()
        had = {photo.id for photo in examples.load(connection, encoder.name, doubtful)}
        vectors.store(connection, encoder.name, {id: encoded[id] for id in done & encoded.keys()})
        for id in damaged.keys() & done:
            failures.note_damage(connection, id, damaged[id])
        dismissed = failures.forget_photos(connection, done)
        read = done & inputs.keys()
        shown = failures.show_read(connection, read)
        final = originals.settle(
            connection, done & said.keys(), fetched, failed, had, claim.urgency
        )
        # Nobody asked for upkeep, so a photo whose file is away keeps what it has, unremarked.
        excused = had if claim.urgency is Urgency.UPKEEP else set()
        final += [failed[id] for id in sorted(doubtful - excused - said.keys())]
        failures.record(connection, final, dismissed)
        # A photo that was never readable is left out until it is. One that is only missing stays.
        changed = [*failures.hide_unread(connection, broken & done), *shown]
        reconciling.reconcile(connection, changed, claim.urgency)
        rankings.publish(connection, changed, claim.urgency)
        scheduling.owe_ranking(connection, read, claim.urgency)
        owe_training_if_due(connection, claim.urgency)
        # A photo that was erased meanwhile has got its thumbnail back.
        discards.note(
            connection, (), [_digest(rows[id], fetched.get(id)) for id in inputs.keys() - done]
        )


def _prepare(
    files: PhotoFiles, encoder: Encoder, photo: StoredPhoto, fetched: Outcome | None
) -> NDArray[Any] | Failed:
    side = max(encoder.side, SHORTER_SIDE["thumbnail"])
    path = photo.path if fetched else files.locate(photo.path)
    try:
        if isinstance(fetched, Exception):
            raise fetched
        if fetched:
            image = load_pixels(fetched.path, side)
        else:
            with files.on_disk(path := _original(files, photo)) as local:
                image = load_pixels(local, side)
    except (UnreadableFile, SourceFailing) as error:
        log.info("%s: %s", one_line(path if photo.path.is_absolute() else photo.name), error)
        return Failed(photo.owner, path, str(error), photo.id, retriable=True)
    if photo.standing != "reference":
        # Without an original, it could not be made again.
        files.keep_reduced(image, _digest(photo, fetched), "thumbnail", must=fetched is not None)
    return encoder.prepare(image)


def _original(files: PhotoFiles, photo: StoredPhoto) -> Path:
    # Whatever was saved over a photo must not come to stand for it.
    checked = photo.shared or files.has(files.reduced(photo.digest, "thumbnail"))
    if found := files.find_original(photo, unchanged=checked):
        return found
    if photo.path.is_absolute() and os.access(photo.path, os.R_OK):
        raise UnreadableFile("the file has changed since it was added, so add it again")
    return files.locate(photo.path)


def _digest(photo: StoredPhoto, fetched: Outcome | None) -> str:
    return fetched.digest if isinstance(fetched, Fetched) else photo.digest


def _encode(
    catalog: Catalog, encoder: Encoder, inputs: dict[int, NDArray[Any]], digests: dict[int, str]
) -> dict[int, Encoded]:
    """`digests` are those of the items. The same bytes are encoded and stored only once."""
    donors: dict[int, str] = {}
    known: list[Photo] = []
    if digests:
        with catalog.reading() as connection:
            donors = items.encoded_from(connection, set(digests.values()))
            known = examples.load(connection, encoder.name, donors, regions=True)
    features: dict[int | str, Encoded] = {
        donors[photo.id]: Encoded(photo.features, photo.regions) for photo in known
    }
    current = {photo.id for photo in known if digests.get(photo.id) == donors[photo.id]}
    keys = {id: digests.get(id, id) for id in inputs if id not in current}
    new = {key: inputs[id] for id, key in keys.items() if key not in features}
    features.update(zip(new, encoder.encode(list(new.values())), strict=True))
    return {id: features[key] for id, key in keys.items()}


def _damage(files: PhotoFiles, photo: StoredPhoto) -> str | None:
    if not (path := files.find_original(photo)):
        return None
    try:
        with files.on_disk(path) as local:
            return describe(Candidate(local)).damage
    except UnreadableFile:
        return None
