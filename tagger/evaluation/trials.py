"""A trial: what the product is told, what is true, and what it answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np
from more_itertools import map_reduce

from tagger.arrays import Booleans
from tagger.evaluation.collection import (
    Collection,
    batches_of,
    count_photos,
    shuffled,
    tag_matrix,
)
from tagger.evaluation.findings import Unsupported
from tagger.photos import Photo
from tagger.pipeline import Tagger
from tagger.ranking import relevance
from tagger.words.normal_forms import is_content
from tagger.words.vocabulary import built_in_keys, twins

HIDDEN_SHARE = 0.25
MAX_WORDS = 1000
# With fewer tagged batches than this, single photos are hidden instead.
_MIN_BATCHES = 8


@dataclass(frozen=True, eq=False)
class Trial:
    library: Sequence[Photo]  # as the product sees it, by id
    truth: Mapping[int, frozenset[str]]  # by id, for the photos that are scored
    keys: Sequence[str]  # the words that are scored
    method: str
    # Whether a word that the truth lacks is known to be wrong.
    complete: bool


def labelled_trial(collection: Collection) -> Trial:
    tags = count_photos(collection.photos).keys() | built_in_keys().keys()
    keys = [key for key in collection.concepts if key in tags]
    if not keys:
        raise Unsupported("No word of the labels is an owner's tag or in the built-in vocabulary.")
    method = (
        f"The product saw every owner's tags and no label. {len(keys)} words are scored against "
        f"the labels of {len(collection.labels):,} photos."
    )
    if others := [collection.name(key) for key in collection.concepts if key not in tags]:
        method += f" Left out, since they are nobody's tags and not built in: {', '.join(others)}."
    return Trial(collection.photos, collection.labels, keys, method, complete=True)


def hidden_trial(collection: Collection) -> Trial:
    """Hide the tags of whole batches, since owners often put the same tags on a day's photos."""
    tagged = [photo for photo in collection.photos if photo.typed]
    groups = batches_of(tagged)
    by_batch = len(groups) >= _MIN_BATCHES
    groups = shuffled(groups if by_batch else [[photo] for photo in tagged])
    truth: dict[int, frozenset[str]] = {}
    for turn, group in enumerate(groups[: int(len(groups) * HIDDEN_SHARE)]):
        kept = min((0, 1, len(group) // 2)[turn % 3], len(group) - 1)
        truth |= {photo.id: photo.typed for photo in shuffled(group)[kept:]}
    library = [replace(p, typed=frozenset()) if p.id in truth else p for p in collection.photos]
    visible = count_photos(library)
    hidden = count_photos(collection.photos[id] for id in truth)
    keys = [key for key, _ in visible.most_common() if hidden[key] >= 2 and is_content(key)]
    if not keys:
        raise Unsupported(
            "There are too few tags to hide some: no word is on two of the hidden photos and on "
            "one of the others. Tag more photos, or give labels."
        )
    keys = keys[:MAX_WORDS]
    unit = "batches (in turn all of its photos, all but one, and half)" if by_batch else "photos"
    method = (
        f"The tags of {len(truth):,} photos were hidden, in a quarter of the tagged {unit}. "
        f"{len(keys):,} words are scored against them. Owners leave out many true tags, so a right "
        "answer often counts as wrong, and precision is a lower bound."
    )
    return Trial(library, truth, keys, method, complete=False)


class Outcome:
    """The product's answers in a trial, as matrices of scored photos by scored words."""

    def __init__(self, collection: Collection, trial: Trial, tagger: Tagger | None = None) -> None:
        self.trial = trial
        self.tagger = tagger or collection.train(trial.library)
        self.ids = sorted(trial.truth)
        rankings = collection.rank(self.tagger, trial.library, trial.truth.keys())
        self.lists = [rankings[id].tags for id in self.ids]
        self.right = tag_matrix([trial.truth[id] for id in self.ids], trial.keys)
        self.typed = tag_matrix([trial.library[id].typed for id in self.ids], trial.keys)
        self.relevance = np.full(self.right.shape, -np.inf)
        self.confidence = np.zeros(self.right.shape)
        self.confident = np.zeros(self.right.shape, bool)
        spelled = ((twin, column) for column, key in enumerate(trial.keys) for twin in twins(key))
        columns = map_reduce(spelled, itemgetter(0), itemgetter(1))
        for row, tags in enumerate(self.lists):
            for rank, tag in enumerate(tags, 1):
                for column in columns.get(tag.key, ()):
                    self.relevance[row, column] = relevance(rank, len(tags))
                    self.confidence[row, column] = tag.confidence
                    self.confident[row, column] = tag.confident

    @property
    def listed(self) -> Booleans:
        return np.isfinite(self.relevance)


@dataclass(eq=False)
class Study:
    """A collection with the runs that several sections share, each made when first needed."""

    collection: Collection
    metric: str = "ap"  # what personalization optimizes

    @cached_property
    def hidden(self) -> Outcome:
        return Outcome(self.collection, hidden_trial(self.collection))

    @cached_property
    def main(self) -> Outcome:
        """Against the labels if there are any, and else against hidden tags."""
        if self.collection.labels:
            return Outcome(self.collection, labelled_trial(self.collection))
        return self.hidden
