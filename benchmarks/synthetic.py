"""Grows a library from synthetic features and tags, through the product's own catalog and stages.

Only reading and encoding are left out, since their cost does not depend on the library's size.
"""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from more_itertools import chunked
from scipy.stats import zipfian

from indexer.catalog import jobs, models, scheduling, vectors
from indexer.catalog.batches import Origin
from indexer.catalog.jobs import Stage, Urgency
from indexer.intake.arrivals import Arrival
from indexer.intake.registering import Registrar
from indexer.library import Library
from indexer.pipeline import encoding
from indexer.pipeline.waiting import finish_work
from indexer.reading.records import Description, Keyword
from tagger import regions
from tagger.encoders.interface import Encoded
from tagger.kernels import unit
from tagger.words.vocabulary import built_in_words

_TAGGED_SHARE = 0.5
_REGIONS = 71
# A rare thing is its photo's subject, and stands out from the five words.
_RARE_WEIGHT = 2.5


class World:
    """Each batch has a theme, and each photo shows a few words, which its owner may type.

    With `rare_tags`, photos that are so many apart also show one thing, and are tagged with it.
    """

    def __init__(self, library: Library, owners: int, batch_size: int, rare_tags: int = 0) -> None:
        self._batch_size, self._rare_tags = batch_size, rare_tags
        self.seconds_inventing = 0.0  # of the processor, which are no cost of the product
        library.models.choose_encoder()
        self._library, self._owners, self._encoder = library, owners, library.models.encoder()
        assert self._encoder.text, "the synthetic features are made from word vectors"
        self._words = sorted(built_in_words(), key=lambda name: -built_in_words()[name].commonness)
        if rare_tags:
            # A name on photos of people is taken for a person's, and is never suggested.
            people = {name for name, word in built_in_words().items() if "person" in word.implies}
            self._words = [name for name in self._words if name not in {"person", *people}]
        texts = self._encoder.text.encode(self._words)
        self._looks = unit(texts - texts.mean(axis=0))
        self._odds = zipfian(1, len(self._words)).pmf(np.arange(len(self._words)) + 1)
        self._common = unit(np.random.default_rng(0).normal(size=(1, texts.shape[1])))[0]

    def grow(self, start: int, stop: int) -> None:
        """Add the photos numbered from `start` to `stop`, and do all the work that they cause."""
        for numbers in chunked(range(start, stop), 200):
            began = time.process_time()
            photos = list(map(self.photo, numbers))
            self.seconds_inventing += time.process_time() - began
            self.add(photos)
        finish_work(self._library)

    def add(self, photos: Sequence[tuple[Arrival, Encoded]]) -> list[int]:
        """Leaves the work that follows encoding owed."""
        catalog, files = self._library.catalog, self._library.files
        hours = self._library.settings.batch_hours
        arrivals, encoded = zip(*photos, strict=True)
        with catalog.writing() as connection:
            done = Registrar(connection, files, hours, Urgency.IMPORT).register(arrivals)
        by_id = {each.photo_id: vector for each, vector in zip(done, encoded, strict=True)}
        while by_id:
            with catalog.writing() as connection:
                claim = jobs.claim(
                    connection, Stage.ENCODE, Urgency.IMPORT, encoding.PHOTOS_AT_ONCE
                )
                assert claim
                jobs.finish(connection, claim)
                vectors.store(
                    connection, self._encoder.name, {id: by_id.pop(id) for id in claim.ids}
                )
                scheduling.owe_ranking(connection, claim.ids, Urgency.IMPORT)
                models.owe_training_if_due(connection, Urgency.IMPORT)
        return [each.photo_id for each in done]

    def rare_tag(self, number: int) -> str:
        return f"thing{number % self._rare_tags}x"

    def photo(self, number: int) -> tuple[Arrival, Encoded]:
        batch = number // self._batch_size
        theme, own = np.random.default_rng([1, batch]), np.random.default_rng([2, number])
        shown = [
            *theme.choice(len(self._words), 2, p=self._odds),
            *own.choice(len(self._words), 3, p=self._odds),
        ]
        noise = sum(each.normal(size=len(self._common)) for each in (theme, own)) / 60
        content, rare = self._looks[shown].sum(axis=0), []
        if self._rare_tags:
            thing = np.random.default_rng([3, number % self._rare_tags])
            content = content + _RARE_WEIGHT * unit(thing.normal(size=(1, len(content))))[0]
            rare = [Keyword(self.rare_tag(number))]
        vector = unit((self._common + 0.25 * content + noise)[None])[0]
        typed = [Keyword(self._words[word]) for word in shown if own.random() < 0.6]
        keywords = (*(typed if theme.random() < _TAGGED_SHARE else ()), *rare)
        taken = datetime(1950, 1, 1) + timedelta(days=batch)
        arrival = Arrival(
            owner=f"owner {batch % self._owners}",
            path=Path(f"/synthetic/{number}.jpg"),
            name=f"{number}.jpg",
            signature="",
            digest=own.bytes(32).hex(),
            description=Description(400, 300, "image/jpeg", taken, keywords),
            fallback=Origin("", ""),
        )
        parts = (
            vector
            + self._looks[own.choice(shown, _REGIONS)]
            + own.normal(size=(_REGIONS, len(vector))) / 30
        )
        return arrival, Encoded(vector, regions.pack(unit(parts)))
