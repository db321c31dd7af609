"""A synthetic library for the search benchmark. The same block always holds the same photos."""

from datetime import datetime, timedelta

import numpy as np

from indexer.search.interface import Document
from tagger.ranking import CONFIDENT, RankedTag, Ranking

BLOCK = 1000
DEPTH = 128
STAGE_DEPTH = 10
BATCH = 20
OWNERS = [f"owner{i}" for i in range(1000)]
# By falling popularity. The first is confident on three photos in ten, and in nearly every list.
TAGS = [f"tag{i}" for i in range(5000)]
_CHANCES = 1 / (np.arange(len(TAGS)) + 3)
_CHANCES /= _CHANCES.sum()


def block(number, version=1):
    """Photos with 128 tags, of which 3 to 13 are confident and up to 4 are typed by the owner."""
    random = np.random.default_rng(number)
    draws = random.choice(len(TAGS), (BLOCK, 2 * DEPTH), p=_CHANCES).tolist()
    photos = []
    for id, drawn in enumerate(draws, number * BLOCK):
        if id % BATCH == 0:
            owner, shared = OWNERS[random.integers(len(OWNERS))], bool(random.random() < 0.7)
            taken = datetime(2005, 1, 1) + timedelta(seconds=int(random.integers(20 * 365 * 86400)))
        keys = [TAGS[tag] for tag in dict.fromkeys(drawn)][:DEPTH]
        ranking = _ranking(keys, random)
        photos.append(Document(id, version, owner, id // BATCH, shared, taken, ranking))
    return photos


def _ranking(keys, random):
    typed, confident = random.integers([0, 3], [5, 14]).tolist()
    confidences = random.uniform(0, CONFIDENT - 0.01, len(keys))
    confidences[:confident] = random.uniform(CONFIDENT, 1, confident)
    confidences[:typed] = 1
    confidences = np.sort(confidences)[::-1].tolist()
    sources = ["owner"] * typed + ["visual"] * (len(keys) - typed)
    leading = keys[:STAGE_DEPTH]
    tags = list(map(RankedTag, keys, confidences, sources))
    return Ranking(tags, dict(zip(leading, confidences, strict=False)), leading, leading)
