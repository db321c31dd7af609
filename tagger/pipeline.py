"""The default pipeline, from features to ranked tags. docs/tagging.md describes its stages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

import numpy as np

from tagger import settling, storage
from tagger.arrays import Floats
from tagger.community import Community
from tagger.encoders.interface import TextTower
from tagger.habits import PRIOR_WEIGHTS, personalize
from tagger.lexicon import is_content
from tagger.likeness import Likeness, same_kind
from tagger.meanings import Interpreter, Language, TextInterpreter
from tagger.ordering import Ordering
from tagger.photos import Photo
from tagger.ranking import Ranking
from tagger.recognition import Learned, Recognized, recognize
from tagger.sheet import Sheet
from tagger.statements import Statements, features_of
from tagger.storage import StaleModel
from tagger.teaching import Teacher

__all__ = ["MAX_HISTORY", "MAX_TRAINING_PHOTOS", "STAGES", "TRAINED_STAGES", "StaleModel", "Tagger"]

MAX_TRAINING_PHOTOS = 6000
MAX_HISTORY = 5000
# What can be left out, to measure each one's share.
TRAINED_STAGES = ("text", "afsvm", "ridge")
STAGES = (*TRAINED_STAGES, "examples", "spreading", "refinement", "personalization")
# Raise this when a stored model's arrays change, in layout or in meaning.
_FORMAT = 3
_PREVALENCE_SAMPLE = 600


@dataclass(frozen=True)
class _Model:
    built_in: list[str]
    language: Language | None
    likeness: Likeness
    learned: Learned | None
    private: list[str]  # learned tags that are suggested only to the owners who use them
    prevalence: Floats  # the share of photos that show each built-in word, then each other tag
    without: list[str]


class Tagger:
    """Never changes once it is made, so threads can share it.

    Throughout, `names` gives the tags' spellings, and a history is an owner's photos that have
    typed or removed tags.
    """

    def __init__(self, model: _Model, text: TextTower | None) -> None:
        self._model, self._text, self._without = model, text, frozenset(model.without)
        self._interpreter = _interpreter(model.language, text)
        if list(self._interpreter.built_in) != model.built_in:
            raise StaleModel("the model has another vocabulary")
        said = model.learned.said if model.learned else None
        self._community = Community(said) if said else None
        learned = dict(zip(said.keys, said.counts.tolist(), strict=True)) if said else {}
        uses = dict.fromkeys(model.built_in, 0) | learned
        self._columns = {key: column for column, key in enumerate(uses)}
        self._learned = {key: self._columns[key] for key in learned}
        self._learned_columns = np.array(list(self._learned.values()), int)
        opaque = model.learned.meanings.opaque if model.learned else np.zeros(0, bool)
        self._opaque_columns = self._learned_columns[opaque]
        self._private = np.isin(np.arange(len(uses)), [self._columns[k] for k in model.private])
        self._teacher = Teacher(self._interpreter, model.likeness, uses, self._without)
        counts = np.array(list(uses.values()))
        self._ordering = Ordering(len(model.built_in), ~self._private, model.prevalence, counts)

    @classmethod
    def train(
        cls,
        photos: Sequence[Photo],
        text: TextTower | None,
        names: Mapping[str, str],
        shared: Set[str],
        without: Set[str] = frozenset(),
    ) -> Self:
        """Learn from a library's photos. The `shared` tags may be suggested to any owner."""
        language = Language.fit(text) if text and "text" not in without else None
        interpreter = _interpreter(language, text)
        learned = Learned.fit(photos, interpreter, names, without)
        built_in = list(interpreter.built_in)
        others = [key for key in (learned.said.keys if learned else ()) if key not in built_in]
        private = [key for key in others if key not in shared]
        sample = photos[:: len(photos) // _PREVALENCE_SAMPLE + 1]
        seen = recognize(sample, built_in + others, interpreter, learned).confidence
        likeness = Likeness.fit(features_of(photos), guess=text is not None)
        model = _Model(
            built_in, language, likeness, learned, private, seen.mean(axis=0), sorted(without)
        )
        return cls(model, text)

    def skipping(self, stages: Set[str]) -> Self:
        """The same model, less some of the stages that are not `TRAINED_STAGES`."""
        return type(self)(replace(self._model, without=sorted(self._without | stages)), self._text)

    def save(self, file: BinaryIO) -> None:
        storage.write(file, self._model, _FORMAT)

    @classmethod
    def load(cls, file: BinaryIO, text: TextTower | None) -> Self:
        return cls(storage.read(file, _Model, _FORMAT), text)

    def rank(
        self,
        photos: Sequence[Photo],
        histories: Mapping[str, Sequence[Photo]],
        names: Mapping[str, str],
    ) -> list[Ranking]:
        """A ranking for each photo. Give whole batches, and their owners' histories."""
        if not photos:
            return []
        seen = recognize(photos, list(self._columns), self._interpreter, self._model.learned)
        votes = self._community.votes(photos) if self._community else np.zeros((len(photos), 0))
        rows_of = defaultdict(list)
        for row, photo in enumerate(photos):
            rows_of[photo.owner].append(row)
        rankings: dict[int, Ranking] = {}
        for owner, rows in rows_of.items():
            own = [photos[row] for row in rows]
            history = _merged(histories.get(owner, ()), own)
            theirs = Recognized(seen.confidence[rows], seen.afsvm[rows])
            ranked = self._rank_owner(own, theirs, votes[rows], history, names)
            rankings.update(zip(rows, ranked, strict=True))
        return [rankings[row] for row in range(len(photos))]

    def confidences(
        self, key: str, photos: Sequence[Photo], history: Sequence[Photo], names: Mapping[str, str]
    ) -> Floats:
        """One tag's confidence on an owner's photos: `rank`, less the stages that need all tags."""
        if not photos or not is_content(key):
            return np.zeros(len(photos), np.float32)
        sheet = Sheet(photos, {}, [key])
        if key in self._columns:
            seen = recognize(photos, [key], self._interpreter, self._model.learned)
            sheet.confidence[:] = seen.confidence
        # An untagged photo says nothing, and stands in for a history that is empty.
        blank = Photo(-1, photos[0].owner, -1, photos[0].features)
        self._teacher.teach(sheet, Statements.of(history or [blank], [key]), names)
        return sheet.confidence[:, 0]

    def describe(self, phrase: str) -> tuple[Floats, Callable[[Floats], Floats]]:
        """A unit vector for any text, and the confidences that photos' cosines to it stand for."""
        return self._interpreter.describe(phrase)

    def similarity(self, features: Floats, others: Floats) -> Floats:
        """(n,): the confidence that each of `others` (n, d) is similar to a photo (d,)."""
        likeness = self._model.likeness
        return same_kind(likeness.distinctive(others) @ likeness.distinctive(features[None])[0])

    def important_tags(self, history: Sequence[Photo]) -> list[str]:
        """An owner's words, with those that they return to batch after batch first."""
        photos = Counter(key for photo in history for key in photo.typed)
        batches = Counter(key for key, _ in {(k, p.batch) for p in history for k in p.typed})
        return sorted(filter(is_content, photos), key=lambda k: (-batches[k], -photos[k], k))

    def _rank_owner(
        self,
        photos: Sequence[Photo],
        seen: Recognized,
        votes: Floats,
        history: Sequence[Photo],
        names: Mapping[str, str],
    ) -> list[Ranking]:
        used = {key for photo in history for key in photo.typed}
        removed = {key for photo in history for key in photo.removed}
        sheet = Sheet(photos, self._columns, sorted(used | removed))
        known = slice(len(self._columns))
        sheet.confidence[:, known] = seen.confidence
        if "afsvm" not in self._without:
            sheet.afsvm[:, known] = seen.afsvm
        sheet.personal[:, self._learned_columns] = PRIOR_WEIGHTS[1] * votes

        keys = sorted(filter(is_content, used | (removed & self._columns.keys())))
        # A lone photo has no other to teach, or to learn from.
        if keys and len({photo.id for photo in (*photos, *history)}) > 1:
            if used and "personalization" not in self._without:
                words = list(dict.fromkeys([*self._learned, *keys]))
                preferred = personalize(photos, votes, history, words, self._community)
                sheet.personal[:, sheet.columns(words)] = preferred
                sheet.presume(np.setdiff1d(self._opaque_columns, sheet.columns(keys)))
            self._teacher.teach(sheet, Statements.of(history, keys), names)

        foreign = sheet.widened(self._private, False)
        foreign[sheet.columns(used)] = False
        sheet.withhold(slice(None), np.flatnonzero(foreign))
        settling.admit_statements(sheet, len(self._model.built_in))
        strength = float("refinement" not in self._without)
        settling.refine_batches(sheet, self._model.likeness, self._community, strength)
        return self._ordering.rankings(sheet, () if "personalization" in self._without else history)


def _interpreter(language: Language | None, text: TextTower | None) -> Interpreter:
    return TextInterpreter(language, text) if language and text else Interpreter()


def _merged(history: Sequence[Photo], photos: Sequence[Photo]) -> list[Photo]:
    """Oldest first. A long history comes cut short, and may lack the photos at hand."""
    latest = {photo.id: photo for photo in (*history, *photos)}
    return [latest[id] for id in sorted(latest) if latest[id].typed or latest[id].removed]
