"""The encode stage: from a photo's file to its features and its thumbnail."""

import logging
import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from numpy.typing import NDArray

from indexer.catalog import (
    Connection,
    examples,
    facts,
    failures,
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
from indexer.photo_files import PhotoFiles, is_there
from indexer.pipeline.loading import Models
from indexer.reading.description import describe
from indexer.reading.pixels import load_pixels
from indexer.reading.records import Candidate, UnreadableFile
from indexer.terminal import one_line
from indexer.thumbnails import SHORTER_SIDE, reduced_jpeg
from tagger.encoders.interface import Encoder

PHOTOS_AT_ONCE = 48
# Each thread may hold a large photo.
_DECODERS = min(os.cpu_count() or 1, 4)

log = logging.getLogger(__name__)


def run(claim: Claim, catalog: Catalog, models: Models, files: PhotoFiles) -> None:
    encoder = models.encoder()
    with catalog.reading() as connection:
        rows = photos.load(connection, claim.ids).values()
    with ThreadPoolExecutor(_DECODERS) as pool:
        outcomes = list(pool.map(partial(_prepare, files, encoder), rows))
    failed = [each for each in outcomes if isinstance(each, Failed)]
    inputs = {
        row.id: each
        for row, each in zip(rows, outcomes, strict=True)
        if not isinstance(each, Failed)
    }
    encoded = encoder.encode(list(inputs.values()))
    # An older library's photos were not looked at for this when they were added.
    older = [row for row in rows if row.id in inputs and claim.urgency is Urgency.UPKEEP]
    damaged = {row.id: damage for row in older if (damage := _damage(files, row))}

    with catalog.writing() as connection:
        if facts.get(connection, "encoder")["name"] != encoder.name:
            jobs.release(connection, claim)
            return
        done = set(map(int, jobs.finish(connection, claim)))
        current = {id: each for id, each in zip(inputs, encoded, strict=True) if id in done}
        vectors.store(connection, encoder.name, current)
        for id in damaged.keys() & done:
            failures.note_damage(connection, id, damaged[id])
        dismissed = failures.forget_photos(connection, done)
        if claim.urgency is Urgency.UPKEEP:
            # Nobody asked for this, so a photo whose file is away keeps what it has, unremarked.
            kept = {photo.id for photo in examples.load(connection, encoder.name, done)}
            failed = [each for each in failed if each.photo_id not in kept]
        failed = [each for each in failed if each.photo_id in done]
        failures.record(connection, failed, dismissed)
        _update_standing(connection, current.keys(), failed, claim.urgency)
        scheduling.owe_ranking(connection, current, claim.urgency)
        owe_training_if_due(connection, claim.urgency)


def _prepare(files: PhotoFiles, encoder: Encoder, photo: StoredPhoto) -> NDArray[Any] | Failed:
    target = files.reduced(photo.digest, "thumbnail")
    # Whatever was saved over a photo must not come to stand for it.
    found = files.find_original(photo, unchanged=photo.shared or target.exists())
    path = found or files.locate(photo.path)
    try:
        if not found and os.access(path, os.R_OK):
            raise UnreadableFile("the file has changed since it was added, so add it again")
        image = load_pixels(path, max(encoder.side, SHORTER_SIDE["thumbnail"]))
    except UnreadableFile as error:
        log.info("%s: %s", one_line(path if photo.path.is_absolute() else photo.name), error)
        return Failed(photo.owner, path, str(error), photo.id, retriable=True)
    if photo.standing != "reference":
        reduced_jpeg(image, target, "thumbnail")
    return encoder.prepare(image)


def _damage(files: PhotoFiles, photo: StoredPhoto) -> str | None:
    path = files.find_original(photo)
    try:
        return describe(Candidate(path)).damage if path else None
    except UnreadableFile:
        return None


def _update_standing(
    connection: Connection, read: Collection[int], failed: list[Failed], urgency: Urgency
) -> None:
    """A photo that was never readable is left out until it is. One that is only missing stays."""
    broken = [each.photo_id for each in failed if each.photo_id and is_there(each.path)]
    changed = [*failures.hide_unread(connection, broken), *failures.show_read(connection, read)]
    reconciling.reconcile(connection, changed, urgency)
    rankings.publish(connection, changed, urgency)
