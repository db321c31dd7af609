"""The labelled data sets of docs/results.md, as the fitting and its check read them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tqdm import tqdm

from indexer.datasets.loading import from_pixels
from indexer.settings import Settings
from tagger.arrays import Booleans, Floats
from tagger.encoders.interface import TextTower
from tagger.evaluation.collection import Collection, count_photos, tag_matrix
from tagger.evaluation.quality import search_scores
from tagger.evaluation.trials import Outcome, Trial
from tagger.parameters import Parameters
from tagger.photos import Photo
from tagger.pipeline import Tagger
from tagger.ranking import CONFIDENT, POSSIBLE
from tagger.words.normal_forms import normal_form
from tagger.words.phrases import Phrase
from tagger.words.vocabulary import built_in_keys, twins


@dataclass(frozen=True, eq=False)
class Refitted:
    """A text tower with other parameters than its own."""

    text: TextTower
    parameters: Parameters

    def encode(self, words: Sequence[str], *, bare: bool = False) -> Floats:
        return self.text.encode(words, bare=bare)

    def is_known(self, word: str) -> bool:
        return self.text.is_known(word)


@dataclass(frozen=True)
class Labelled:
    collection: Collection
    words: Sequence[str]  # those that are scored

    @classmethod
    def load(cls, folder: Path, kept: Path) -> Self:
        """Features are computed once, and `kept` in a folder of the set's name."""
        collection = _collection(folder, folder / "labels.jsonl", kept)
        return cls(collection, (folder / "words.txt").read_text(encoding="utf-8").splitlines())

    @property
    def keys(self) -> list[str]:
        return [twins(normal_form(word))[0] for word in self.words]

    @property
    def photos(self) -> list[Photo]:
        """Those that have labels."""
        return [self.collection.photos[id] for id in sorted(self.collection.labels)]

    @property
    def right(self) -> Booleans:
        labels = [self.collection.labels[photo.id] for photo in self.photos]
        return tag_matrix(labels, list(map(normal_form, self.words)))

    def scores(self, tagger: Tagger | None = None) -> Floats:
        """(words, 4), as a search scores them. A word that is no tag is a phrase."""
        collection, known = self.collection, count_photos(self.collection.photos)
        spelled = list(map(normal_form, self.words))
        trial = Trial(collection.photos, collection.labels, spelled, "", complete=True)
        outcome = Outcome(collection, trial, tagger)
        for column, key in enumerate(self.keys):
            if collection.text and key not in known and key not in built_in_keys():
                confidence = Phrase(collection.text, key).confidence(self.photos)
                outcome.confidence[:, column] = confidence
                outcome.confident[:, column] = confidence >= CONFIDENT
                outcome.relevance[confidence >= POSSIBLE, column] = 0
        return search_scores(outcome)

    def only(self, words: Sequence[str]) -> Self:
        return replace(self, words=words)

    def under(self, parameters: Parameters) -> Self:
        assert self.collection.text
        text = Refitted(self.collection.text, parameters)
        return replace(self, collection=replace(self.collection, text=text))


def captioned(folder: Path, kept: Path) -> dict[Photo, str]:
    """Each photo's sentence, in the order of the labels."""
    collection = _collection(folder, None, kept)
    photos = dict(zip(map(Path, collection.sources), collection.photos, strict=True))
    rows = map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines())
    return {photos[folder / row["path"]]: row["caption"] for row in rows}


def _collection(folder: Path, labels: Path | None, kept: Path) -> Collection:
    (kept := kept / folder.name).mkdir(parents=True, exist_ok=True)
    return from_pixels(
        folder / "manifest.jsonl",
        labels,
        kept / "computed.npz",
        Settings(),
        lambda title, total: tqdm(desc=title, total=total, delay=1),
    ).collection
