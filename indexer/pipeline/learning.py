"""The learn stage: trains rare tags' classifiers one by one, and loads those that a batch needs."""

from collections.abc import Mapping, Sequence, Set

from indexer.catalog import Connection, classifiers, examples, facts, jobs, spellings
from indexer.catalog.classifiers import Stored
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim
from tagger.photos import Photo
from tagger.pipeline import Tagger
from tagger.visual.rare_tags import MAX_EXAMPLES, RareTag, RareTags, nominate
from tagger.words.lexicon import OwnedWord

TAGS_AT_ONCE = 48


def run(claim: Claim, catalog: Catalog, encoder: str, tagger: Tagger) -> None:
    claimed = map(classifiers.from_subject, claim.revisions)
    with catalog.reading() as connection:
        negatives = examples.load(connection, encoder, tagger.negatives, regions=True)
        trainer = tagger.trainer(negatives, facts.get(connection, "photos"))
    results = {}
    for word in (each for each in claimed if not tagger.has_classifier(each)):
        with catalog.reading() as connection:
            ids = classifiers.inverted_file(connection, word, MAX_EXAMPLES)
            said = examples.load(connection, encoder, ids, regions=True)
            name = spellings.known_to(connection, word.owner, [word.key]).get(word.key, word.key)
            uses = classifiers.count(connection, word)
        results[word] = Stored(uses, trainer.train(word.key, name, said))

    with catalog.storing(claim.owners) as connection:
        done = set(map(classifiers.from_subject, jobs.finish(connection, claim)))
        # A word may have become private since its job was owed.
        common = spellings.common(connection, [word.key for word in done])
        kept = (word for word in results.keys() & done if word.owner or word.key in common)
        classifiers.store(connection, encoder, {word: results[word] for word in kept})


def load_for(connection: Connection, encoder: str, photos: Sequence[Photo]) -> RareTags:
    """The classifiers of the words in these photos' batches' lexicons."""
    sketches = classifiers.sketches(connection, encoder, {photo.owner for photo in photos})
    return load(connection, encoder, nominate(photos, sketches))


def load(connection: Connection, encoder: str, batches: Mapping[OwnedWord, Set[int]]) -> RareTags:
    stored = classifiers.parameters(connection, encoder, batches)
    tags = {word: RareTag(**fields) for word, fields in stored.items()}
    ids = {id for tag in tags.values() for id in (*tag.examples, *tag.support)}
    support = examples.load_bare(connection, encoder, ids)
    return RareTags(tags, batches, {photo.id: photo for photo in support})
