"""The default pipeline, from features to ranked tags. docs/tagging.md describes its stages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

import numpy as np

from tagger import storage
from tagger.arrays import Floats
from tagger.batch.graphs import refine_batches
from tagger.encoders.interface import TextTower
from tagger.inverted_file import InvertedFile, features_of, tag_matrix
from tagger.lists import StageScores, to_lists
from tagger.personal.community import Community
from tagger.personal.interest import Interest
from tagger.personal.own_tags import with_own_tags
from tagger.personal.personalize import PRIOR_WEIGHTS, personalize
from tagger.personal.teaching import Teacher, possible
from tagger.photos import Photo
from tagger.ranking import Ranking
from tagger.scores import Columns, Scores
from tagger.similarity import Similarity, same_kind
from tagger.storage import StaleModel
from tagger.visual.recognition import Learned, Recognized, recognize
from tagger.words.kinds import Interpreter, Language, TextInterpreter
from tagger.words.normal_forms import is_content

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
    likeness: Similarity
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
        said = model.learned.inverted if model.learned else None
        self._community = Community(said) if said else None
        learned = dict(zip(said.keys, said.counts.tolist(), strict=True)) if said else {}
        uses = dict.fromkeys(model.built_in, 0) | learned
        self._columns = {key: column for column, key in enumerate(uses)}
        self._learned = {key: self._columns[key] for key in learned}
        self._learned_columns = np.array(list(self._learned.values()), int)
        opaque = model.learned.kinds.opaque if model.learned else np.zeros(0, bool)
        self._opaque_columns = self._learned_columns[opaque]
        self._private = np.isin(np.arange(len(uses)), [self._columns[k] for k in model.private])
        self._teacher = Teacher(self._interpreter, model.likeness, uses, self._without)
        counts = np.array(list(uses.values()))
        self._interest = Interest(len(model.built_in), ~self._private, model.prevalence, counts)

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
        others = [key for key in (learned.inverted.keys if learned else ()) if key not in built_in]
        private = [key for key in others if key not in shared]
        sample = photos[:: len(photos) // _PREVALENCE_SAMPLE + 1]
        seen = recognize(sample, built_in + others, interpreter, learned).confidence
        likeness = Similarity.fit(features_of(photos), guess=text is not None)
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
        seen = np.zeros((len(photos), 1), np.float32)
        if key in self._columns:
            seen = recognize(photos, [key], self._interpreter, self._model.learned).confidence
        # An untagged photo says nothing, and stands in for a history that is empty.
        blank = Photo(-1, photos[0].owner, -1, photos[0].features)
        examples = InvertedFile.of(history or [blank], [key])
        taught = self._teacher.teach(photos, Scores.visual(seen), 0 * seen, examples, names)
        return taught.confidence[:, 0]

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
        columns = Columns([*self._columns, *sorted(used | removed)])
        scores = Scores.visual(columns.padded(seen.confidence))
        afsvm = columns.padded(seen.afsvm) * ("afsvm" not in self._without)
        personal = np.zeros_like(afsvm)
        personal[:, self._learned_columns] = PRIOR_WEIGHTS[1] * votes

        keys = sorted(filter(is_content, used | (removed & self._columns.keys())))
        # A lone photo has no other to teach, or to learn from.
        if keys and len({photo.id for photo in (*photos, *history)}) > 1:
            own = columns.of(keys)
            if used and "personalization" not in self._without:
                words = list(dict.fromkeys([*self._learned, *keys]))
                preferred = personalize(photos, votes, history, words, self._community)
                personal[:, columns.of(words)] = preferred
                opaque = np.isin(range(len(columns)), np.setdiff1d(self._opaque_columns, own))
                scores = scores.raised(possible(personal) * opaque, "personal")
            examples = InvertedFile.of(history, keys)
            taught = self._teacher.teach(
                photos, scores.take(own), personal[:, own], examples, names
            )
            scores = scores.put(own, taught)

        allowed = ~np.pad(self._private, (0, len(columns) - len(self._private)))
        allowed[columns.of(used)] = True
        built_in = len(self._model.built_in)
        confidence = with_own_tags(scores.confidence * allowed, photos, columns, built_in)
        proximity = self._community.proximity if self._community else lambda keys: np.eye(len(keys))
        strength = float("refinement" not in self._without)
        refined = refine_batches(
            confidence, photos, columns, self._model.likeness, proximity, strength
        )
        typed = tag_matrix([photo.typed for photo in photos], columns.keys).toarray() > 0
        kept = allowed & (tag_matrix([p.removed for p in photos], columns.keys).toarray() == 0)
        confidence = np.where(typed, confidence, np.maximum(confidence, refined)) * kept
        stages = StageScores(afsvm * kept, refined * kept, personal * kept)
        priority = self._interest.priority(
            photos,
            columns,
            np.where(stages.refined > 0, stages.refined, confidence),
            stages.personal,
            () if "personalization" in self._without else history,
        )
        return to_lists(photos, columns, replace(scores, confidence=confidence), priority, stages)


def _interpreter(language: Language | None, text: TextTower | None) -> Interpreter:
    return TextInterpreter(language, text) if language and text else Interpreter()


def _merged(history: Sequence[Photo], photos: Sequence[Photo]) -> list[Photo]:
    """Oldest first. A long history comes cut short, and may lack the photos at hand."""
    latest = {photo.id: photo for photo in (*history, *photos)}
    return [latest[id] for id in sorted(latest) if latest[id].typed or latest[id].removed]
