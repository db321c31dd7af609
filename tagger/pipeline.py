"""The default pipeline, from features to ranked tags. docs/tagging.md describes its stages."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import BinaryIO, Self

import numpy as np
from more_itertools import map_reduce

from tagger.arrays import Floats, Integers
from tagger.batch.graphs import Refiner
from tagger.encoders.interface import TextTower
from tagger.inverted_file import InvertedFile
from tagger.lists import StageScores, to_lists
from tagger.memo import Memos
from tagger.model import MAX_TRAINING_PHOTOS, Model
from tagger.personal.community import Community
from tagger.personal.interest import Interest
from tagger.personal.own_tags import with_own_tags
from tagger.personal.personalize import personalize
from tagger.personal.teaching import Hints, Teacher, possible
from tagger.photos import Photo
from tagger.ranking import RankedTag, Ranking
from tagger.scores import Columns, Scores
from tagger.similarity import same_kind
from tagger.storage import StaleModel
from tagger.visual.rare_tags import NO_RARE_TAGS, RarelySeen, RareTags, Trainer, recognize_rare
from tagger.visual.recognition import Recognized, recognize
from tagger.words.kinds import Interpreter, TextInterpreter
from tagger.words.lexicon import OwnedWord, respelled, without_twins
from tagger.words.restraint import may_infer
from tagger.words.vocabulary import twins

__all__ = ["MAX_HISTORY", "MAX_TRAINING_PHOTOS", "STAGES", "TRAINED_STAGES", "StaleModel", "Tagger"]

MAX_HISTORY = 5000
# What can be left out, to measure each one's share.
TRAINED_STAGES = ("text", "afsvm", "ridge")
STAGES = (*TRAINED_STAGES, "personalization", "spreading", "examples", "refinement")


class Tagger:
    """Its answers never change once it is made, so threads can share it.

    Throughout, `names` gives the tags' spellings, and a history is an owner's photos that have
    typed or removed tags.
    """

    def __init__(self, model: Model, interpreter: Interpreter) -> None:
        self._model, self._interpreter, learned = model, interpreter, model.learned
        self._lexicon = lexicon = model.lexicon()
        self._community = Community(learned.inverted, learned.owners) if learned else None
        # A word that is not learned has the tag -1, and so the last of these.
        self._uses = np.append(learned.inverted.counts if learned else [], 0)[lexicon.tags]
        self._opaque = np.append(learned.kinds.opaque if learned else [], 0)[lexicon.tags]
        self._learned = {*map(OwnedWord, learned.owners, learned.inverted.keys)} if learned else ()
        self._memos = Memos()
        self._interest = Interest(lexicon.built_in, model.prevalence, self._uses[: lexicon.shared])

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
        interpreter = _interpreter(text, without)
        return cls(Model.fit(photos, interpreter, names, shared, without), interpreter)

    def skipping(self, stages: Set[str]) -> Self:
        """The same model, less some of the stages that are not `TRAINED_STAGES`."""
        without = sorted({*self._model.without, *stages})
        return type(self)(replace(self._model, without=without), self._interpreter)

    def save(self, file: BinaryIO) -> None:
        self._model.write(file)

    @classmethod
    def load(cls, file: BinaryIO, text: TextTower | None) -> Self:
        model = Model.read(file)
        interpreter = _interpreter(text, set(model.without))
        if list(interpreter.built_in) != model.built_in:
            raise StaleModel("the model has another vocabulary")
        return cls(model, interpreter)

    def rank(
        self,
        photos: Sequence[Photo],
        histories: Mapping[str, Sequence[Photo]],
        names: Mapping[str, str],
        rare: RareTags = NO_RARE_TAGS,
        postponed: Set[str] = frozenset(),
    ) -> list[Ranking]:
        """A ranking for each photo. Give whole batches, and their owners' histories.

        The `postponed` words stay where they were typed, so the text tower need not read them.
        """
        if not photos:
            return []
        rows_of = map_reduce(range(len(photos)), lambda row: photos[row].owner)
        words = self._lexicon.open_to(rows_of)
        seen = self._recognize(photos, words)
        rarely_seen = recognize_rare(photos, rare, self._interpreter, self._model.similarity)
        votes = self._community.votes(photos) if self._community else np.zeros((len(photos), 0))
        rankings: dict[int, Ranking] = {}
        for owner, rows in rows_of.items():
            own, open_to = [photos[row] for row in rows], self._lexicon.open_to([owner])
            history = _merged(histories.get(owner, ()), own)
            cells = np.ix_(np.array(rows), np.searchsorted(words, open_to))
            theirs = Recognized(seen.confidence[cells], seen.afsvm[cells])
            plain, past = (list(map(without_twins, each)) for each in (own, history))
            found = rarely_seen.on(rows)
            ranked = self._rank_owner(
                plain, open_to, theirs, found, votes[rows], past, names, postponed
            )
            uses = Counter(key for photo in history for key in photo.typed)
            for row, ranking in zip(rows, ranked, strict=True):
                rankings[row] = respelled(ranking, photos[row], uses)
        return [rankings[row] for row in range(len(photos))]

    def _rank_owner(
        self,
        photos: Sequence[Photo],
        words: Integers,
        seen: Recognized,
        rare: RarelySeen,
        votes: Floats,
        history: Sequence[Photo],
        names: Mapping[str, str],
        postponed: Set[str],
    ) -> list[Ranking]:
        """The stages that follow recognition, for the lexicon's `words` that are open to them."""
        known, tags, without = (
            self._lexicon.keys(words),
            self._lexicon.tags[words],
            self._model.without,
        )
        used = {key for photo in history for key in photo.typed}
        removed = {key for photo in history for key in photo.removed}
        columns = Columns([*known, *sorted(used | removed), *rare.keys])
        scores, tags = Scores.visual(columns.padded(seen.confidence)), columns.padded(tags, -1)
        classified, probabilities = np.zeros_like(scores.confidence), columns.padded(seen.afsvm)
        at = columns.of(rare.keys)
        classified[:, at], probabilities[:, at] = rare.confidence, rare.afsvm
        keys = sorted(
            filter(may_infer, (used | removed.intersection([*known, *rare.keys])) - postponed)
        )
        # A lone photo has no other to teach, or to learn from.
        own = columns.of(keys if len({photo.id for photo in (*photos, *history)}) > 1 else ())
        habits = history if "personalization" not in without else ()

        memo = self._memos.of(history, keys)
        personal = personalize(photos, votes, habits, columns, own, tags, self._community, memo)
        borrowed = columns.padded(self._opaque[words]) * ~np.isin(range(len(columns)), own)
        scores = scores.raised(
            possible(personal) * borrowed * bool(len(own) and habits), "personal"
        )

        theirs, scores = scores.take(own), scores.raised(classified, "visual")
        if len(own):
            hints = Hints(personal[:, own], classified[:, own])
            scores = scores.put(own, self._teach(photos, theirs, hints, history, keys, names))
        confidence = with_own_tags(scores.confidence, photos, columns, self._lexicon.built_in)
        scores = replace(scores, confidence=confidence)

        kept = ~columns.marked([photo.removed for photo in photos])
        stages = StageScores(probabilities * kept * ("afsvm" not in without), personal * kept)
        interest = self._interest.of(photos, columns, stages.personal, habits)
        return to_lists(photos, columns, scores, interest, stages)

    def retag(
        self,
        key: str,
        photos: Sequence[Photo],
        history: Sequence[Photo],
        names: Mapping[str, str],
        rare: RareTags = NO_RARE_TAGS,
    ) -> list[RankedTag]:
        """One tag on an owner's photos: `rank`, less the stages that need all tags."""
        scores = Scores.visual(np.zeros((len(photos), 1), np.float32))
        if photos and may_infer(key):
            words, plain = self._lexicon.open_to([photos[0].owner]), twins(key)[0]
            if len(word := words[[each == plain for each in self._lexicon.keys(words)]]):
                scores = Scores.visual(self._recognize(photos, word).confidence)
            # An untagged photo says nothing, and stands in for a history that is empty.
            blank = Photo(-1, photos[0].owner, -1, photos[0].features)
            own, past = (list(map(without_twins, each)) for each in (photos, history or [blank]))
            found = recognize_rare(photos, rare, self._interpreter, self._model.similarity)
            classified = found.confidence.max(axis=1, keepdims=True, initial=0)
            scores = self._teach(
                own, scores, Hints(0 * classified, classified), past, [plain], names
            )
        return [scores.tag(row, 0, key) for row in range(len(photos))]

    def has_classifier(self, word: OwnedWord) -> bool:
        """Whether the joint model learned it. Any other word can get one from `trainer`."""
        return word in self._learned

    @property
    def negatives(self) -> list[int]:
        return self._model.negatives.tolist()

    def trainer(self, negatives: Sequence[Photo], population: int) -> Trainer:
        """Give it the photos that `negatives` names, and the size of the library."""
        plain = list(map(without_twins, negatives))
        return Trainer(plain, population, self._interpreter, self._model.similarity)

    def similarity(self, features: Floats, others: Floats) -> Floats:
        """(n,): the confidence that each of `others` (n, d) is similar to a photo (d,)."""
        distinctive = self._model.similarity.distinctive
        return same_kind(distinctive(others) @ distinctive(features[None])[0])

    def important_tags(self, history: Sequence[Photo]) -> list[str]:
        """An owner's words, with those that they return to batch after batch first."""
        photos = Counter(key for photo in history for key in photo.typed)
        batches = Counter(key for key, _ in {(k, p.batch) for p in history for k in p.typed})
        return sorted(filter(may_infer, photos), key=lambda k: (-batches[k], -photos[k], k))

    def _recognize(self, photos: Sequence[Photo], words: Integers) -> Recognized:
        keys, tags, model = self._lexicon.keys(words), self._lexicon.tags[words], self._model
        return recognize(photos, keys, tags, self._interpreter, model.similarity, model.learned)

    def _teach(
        self,
        photos: Sequence[Photo],
        scores: Scores,
        hints: Hints,
        history: Sequence[Photo],
        keys: Sequence[str],
        names: Mapping[str, str],
    ) -> Scores:
        """Spreading, examples and refinement, for the `keys` that one owner has used."""
        interpreter, similarity, without = (
            self._interpreter,
            self._model.similarity,
            self._model.without,
        )
        words, examples = self._lexicon.open_to([photos[0].owner]), InvertedFile.of(history, keys)
        trained = dict(zip(self._lexicon.keys(words), self._uses[words].tolist(), strict=True))
        spelled = tuple(map(names.get, keys))
        kinds = self._memos.of(history, keys).get(
            spelled, lambda: interpreter.interpret(examples, names)
        )
        teacher = Teacher(interpreter, similarity, trained, set(without))
        scores = teacher.teach(photos, scores, hints, examples, kinds)
        if "refinement" in without or len({photo.batch for photo in photos}) == len(photos):
            return scores
        refiner = Refiner.of(history, examples, kinds, similarity, interpreter)
        return refiner.refined(photos, scores, interpreter.parameters.refinement)


def _interpreter(text: TextTower | None, without: Set[str]) -> Interpreter:
    return TextInterpreter(text) if text and "text" not in without else Interpreter()


def _merged(history: Sequence[Photo], photos: Sequence[Photo]) -> list[Photo]:
    """Oldest first. A long history comes cut short, and may lack the photos at hand."""
    latest = {photo.id: photo for photo in (*history, *photos)}
    return [latest[id] for id in sorted(latest) if latest[id].typed or latest[id].removed]
