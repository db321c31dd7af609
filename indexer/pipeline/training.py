"""The train stage: a new tagger from a bounded sample, after which every batch is owed again."""

from contextlib import suppress
from pathlib import Path

from indexer.catalog import examples, facts, jobs, lessons, scheduling, spellings, words
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim, Urgency
from indexer.catalog.models import owe_training_if_due, progress
from indexer.pipeline.loading import Models
from indexer.storage import flush_to_disk, replacing
from tagger.pipeline import MAX_TRAINING_PHOTOS, Tagger


def run(claim: Claim, catalog: Catalog, models: Models) -> None:
    encoder = models.encoder()
    with catalog.reading() as connection:
        started = facts.latest_version(connection)
        reached = progress(connection)
        sample = examples.sample(connection, encoder.name, MAX_TRAINING_PHOTOS)
        shared = words.find_shared(connection)
        names = spellings.of_any_owner(connection, {photo.owner for photo in sample}) | shared
    if not sample:
        # Every photo is in the trash. The first to come back owes the training again.
        with catalog.writing() as connection:
            jobs.finish(connection, claim)
        return
    tagger = Tagger.train(sample, encoder.text, names, shared.keys())
    path = models.folder / f"{claim.holder}.npz"
    with replacing(path) as file:
        tagger.save(file)
    flush_to_disk(path)

    with catalog.writing() as connection:
        # What changed during training does not make this model worse than the one before.
        held = jobs.finish(connection, claim, even_if_stale=True)
        if held and facts.get(connection, "encoder")["name"] == encoder.name:
            facts.put(connection, "model", {"file": path.name, **reached})
            words.store_shared(connection, shared)
            scheduling.owe_all_ranking(connection, Urgency.UPKEEP)
            # Ranking every batch teaches all that these would, and nobody waits for them.
            lessons.drop_unawaited(connection, started)
        owe_training_if_due(connection, claim.urgency)
    if held:
        _delete_older(path)


def _delete_older(newest: Path) -> None:
    for path in newest.parent.iterdir():
        # Another worker may be deleting them too.
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < newest.stat().st_mtime:
                path.unlink()
