"""The rank stage: AFSVM, refinement and personalization for whole batches."""

from indexer.catalog import examples, jobs, photos, rankings, spellings
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim
from indexer.pipeline.loading import Models
from tagger.pipeline import MAX_HISTORY

PHOTOS_AT_ONCE = 400


def run(claim: Claim, catalog: Catalog, models: Models) -> None:
    encoder, tagger = models.encoder(), models.tagger()
    if tagger is None:
        with catalog.writing() as connection:
            jobs.release(connection, claim)
        return

    with catalog.reading() as connection:
        ids = photos.listed_ids_in(connection, claim.ids)
        batches = examples.load(connection, encoder.name, ids, regions=True)
        owners = {photo.owner for photo in batches}
        histories = examples.histories(connection, encoder.name, owners, MAX_HISTORY)
        names = spellings.of_any_owner(connection, owners)
    packed = map(rankings.pack, tagger.rank(batches, histories, names) if batches else [])
    results = list(zip(batches, packed, strict=True))

    with catalog.writing() as connection:
        done = set(map(int, jobs.finish(connection, claim)))
        current = {photo.id: data for photo, data in results if photo.batch in done}
        rankings.store(connection, current, claim.urgency, inferred=True)
