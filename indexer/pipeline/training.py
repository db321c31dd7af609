"""The train stage: a new tagger from a bounded sample, after which every batch is owed again."""

from typing import Any

from indexer.catalog import (
    classifiers,
    examples,
    facts,
    jobs,
    lessons,
    scheduling,
    spellings,
    vector_index,
    words,
)
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim, Urgency
from indexer.catalog.models import FORGETTING, owe_training_if_due, progress
from indexer.pipeline.loading import Models
from tagger.pipeline import MAX_TRAINING_PHOTOS, Tagger
from tagger.visual.recognition import MIN_EXAMPLES


def run(claim: Claim, catalog: Catalog, models: Models) -> None:
    encoder = models.encoder()
    with catalog.reading() as connection:
        started, before = facts.latest_version(connection), facts.get(connection, "model")
        reached = progress(connection)
        sample = examples.sample(connection, encoder.name, MAX_TRAINING_PHOTOS)
        shared = words.find_shared(connection)
        names = spellings.of_any_owner(connection, {photo.owner for photo in sample}) | shared
        uses = classifiers.count_all(connection, shared, MIN_EXAMPLES)
    # With every photo in the trash there is no model. The first to come back owes one again.
    model: Any = None
    if sample:
        tagger = Tagger.train(sample, encoder.text, names, shared.keys())
        model = {"file": models.save(tagger), **reached}
        uses = {word: count for word, count in uses.items() if not tagger.has_classifier(word)}
    with catalog.reading() as connection:
        due, unwanted = classifiers.compare(connection, encoder.name, uses)

    forgetting = FORGETTING in claim.revisions
    with catalog.writing() as connection:
        if facts.get(connection, "model") != before and forgetting:
            # The model that came between may have been trained on what is to be forgotten.
            jobs.release(connection, claim)
            return
        # What changed during training does not make this model worse than the one before.
        held = jobs.finish(connection, claim, even_if_stale=not forgetting)
        current = facts.get(connection, "encoder")["name"] == encoder.name
        if held and current and facts.get(connection, "model") == before:
            facts.put(connection, "model", model)
            words.store_shared(connection, shared)
            classifiers.delete(connection, unwanted)
            # At the urgency of an import's ranking, so that this finds them trained.
            classifiers.owe(connection, due, max(claim.urgency, Urgency.IMPORT))
            scheduling.owe_all_ranking(connection, Urgency.UPKEEP)
            # Ranking every batch teaches all that these would, and nobody waits for them.
            lessons.drop_unawaited(connection, started)
            vector_index.owe_if_due(connection)
        if sample:
            owe_training_if_due(connection, claim.urgency)
        kept = facts.get(connection, "model")
    models.delete_others(kept and kept["file"], model and model["file"])
