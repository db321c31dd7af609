"""The rank stage: AFSVM, refinement and personalization for whole batches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numpy.typing import NDArray

from indexer.catalog import examples, jobs, photos, rankings, scheduling, spellings
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim, Urgency
from indexer.pipeline import learning
from indexer.pipeline.loading import Models
from tagger.encoders.interface import Encoder, TextTower
from tagger.memo import SHORT_HISTORY
from tagger.photos import Photo
from tagger.pipeline import MAX_HISTORY, Tagger
from tagger.ranking import Ranking
from tagger.words.kinds import reading_of
from tagger.words.restraint import may_infer
from tagger.words.vocabulary import built_in_keys

PHOTOS_AT_ONCE = 400
# A step reads so many new words, and one more for each of its photos. The rarest can wait.
_NEW_WORDS = 32
# Someone waits for suggestions, so they read few words.
_NEW_WORDS_IN_REQUEST = 8


def run(claim: Claim, catalog: Catalog, encoder: Encoder, tagger: Tagger) -> None:
    with catalog.reading() as connection:
        ids = photos.listed_ids_in(connection, claim.ids)
        batches = examples.load(connection, encoder.name, ids, regions=True)
        owners = {photo.owner for photo in batches}
        histories = examples.histories(connection, encoder.name, owners, MAX_HISTORY)
        names = spellings.of_any_owner(connection, owners)
    unread, most = _unread(encoder.text, batches, histories, names), _NEW_WORDS + len(batches)
    if (postponed := set(unread[most:])) and claim.urgency is Urgency.UPKEEP and encoder.text:
        # Nobody waits, so the words are read step by step, and the batches are ranked once.
        encoder.text.encode([reading_of(names.get(key, key)) for key in unread[:_NEW_WORDS]])
        with catalog.bookkeeping() as connection:
            jobs.release(connection, claim)
        return
    with catalog.reading() as connection:
        rare = learning.load_for(connection, encoder.name, batches)
    packed = map(rankings.pack, tagger.rank(batches, histories, names, rare, postponed))
    results = list(zip(batches, packed, strict=True))

    with catalog.storing(claim.owners) as connection:
        done = set(map(int, jobs.finish(connection, claim)))
        current = {photo.id: data for photo, data in results if photo.batch in done}
        rankings.store(connection, current, claim.urgency, inferred=True)
        lacking = {owner for owner in owners if any(postponed & p.typed for p in histories[owner])}
        unfinished = [p.id for p in batches if p.id in current and p.owner in lacking]
        scheduling.owe_ranking(connection, unfinished, Urgency.UPKEEP)


def rank_unsaved(
    catalog: Catalog, models: Models, owner: str, prepared: NDArray[Any], typed: Mapping[str, str]
) -> Ranking:
    """For a photo that is not in the library, with the names `typed` on it by their keys."""
    encoder = models.encoder()
    # One photo keeps only one core busy, so the owner's history is read meanwhile.
    with ThreadPoolExecutor(1) as pool, catalog.reading() as connection:
        encoding = pool.submit(encoder.encode, [prepared])
        histories = examples.histories(connection, encoder.name, [owner], SHORT_HISTORY)
        names = {**typed, **spellings.of_any_owner(connection, [owner])}
    [encoded] = encoding.result()
    photo = Photo(-1, owner, -1, encoded.whole, frozenset(typed), regions=encoded.regions)
    tagger = models.tagger() or Tagger.train([photo], encoder.text, {}, set())
    with catalog.reading() as connection:
        rare = learning.load_for(connection, encoder.name, [photo])
    used = {key for each in histories[owner] for key in each.typed}
    unread = _unread(encoder.text, [photo], histories, names)
    postponed = {*unread[_NEW_WORDS_IN_REQUEST:], *(typed.keys() - used)}
    return tagger.rank([photo], histories, names, rare, postponed)[0]


def _unread(
    text: TextTower | None,
    batches: Sequence[Photo],
    histories: Mapping[str, Sequence[Photo]],
    names: Mapping[str, str],
) -> list[str]:
    """The keys for which ranking would run the text tower, the commonest first."""
    said = [photo for history in histories.values() for photo in history]
    sizes = Counter({photo.id: photo.owner for photo in (*batches, *said)}.values())
    uses = Counter(key for photo in said if sizes[photo.owner] > 1 for key in sorted(photo.typed))
    return [
        key
        for key, _ in uses.most_common()
        if text and may_infer(key) and key not in built_in_keys()
        if not text.is_known(reading_of(names.get(key, key)))
    ]
