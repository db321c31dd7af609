"""The default pipeline, from features to ranked tags. docs/tagging.md describes its stages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from scipy.special import expit

from tagger import storage
from tagger.arrays import Floats
from tagger.community import Community
from tagger.encoders.interface import TextTower
from tagger.examples import Examples
from tagger.habits import PRIOR_WEIGHTS, openness, personalize
from tagger.lexicon import is_content
from tagger.likeness import Likeness
from tagger.matching import vocabulary
from tagger.meanings import Meanings, without_text
from tagger.photos import Photo
from tagger.ranking import Ranking
from tagger.recognition import UNSEEN_AT_MOST, Recognizer
from tagger.refinement import limit_degree, refine
from tagger.sheet import Sheet
from tagger.spreading import carry, same_thing
from tagger.statements import Statements, features_of
from tagger.storage import StaleModel

__all__ = ["MAX_HISTORY", "MAX_TRAINING_PHOTOS", "STAGES", "StaleModel", "Tagger"]

MAX_TRAINING_PHOTOS = 6000
MAX_HISTORY = 5000
# What `Tagger.train` can leave out, to measure each one's share.
STAGES = ("text", "afsvm", "ridge", "examples", "spreading", "refinement", "personalization")
_FORMAT = 1
# The odds that a typed tag is right, over those that its photo's pixels give.
_TYPED_ODDS = 40.0


@dataclass(frozen=True)
class _Model:
    recognizer: Recognizer
    likeness: Likeness
    shared: list[str]  # the learned tags that may be suggested to anyone
    without: list[str]


class Tagger:
    """Never changes once made, so threads can share it."""

    def __init__(self, model: _Model, text: TextTower | None) -> None:
        self._model, self._text = model, text
        self._recognizer, self._stages = model.recognizer, set(STAGES) - set(model.without)
        self._columns = model.recognizer.columns
        public = {*model.shared, *vocabulary().keys}
        self._public = np.array([key in public for key in self._columns], bool)
        training = model.recognizer.training
        self._community = Community(training) if training else None
        self._learned = np.array(
            [self._columns[key] for key in (training.keys if training else [])], int
        )

    @classmethod
    def train(
        cls,
        photos: Sequence[Photo],
        text: TextTower | None,
        names: Mapping[str, str],
        shared: Set[str],
        without: Set[str] = frozenset(),
    ) -> Self:
        text = None if "text" in without else text
        recognizer = Recognizer.fit(photos, text, names, without)
        known = [key for key in recognizer.columns if key in shared]
        return cls(
            _Model(recognizer, Likeness.fit(features_of(photos)), known, sorted(without)), text
        )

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
        if not photos:
            return []
        log_odds, afsvm = self._recognizer.recognize(photos, list(self._columns))
        seen = expit(log_odds)
        votes = self._community.votes(photos) if self._community else seen[:, :0]
        rows_of = defaultdict(list)
        for row, photo in enumerate(photos):
            rows_of[photo.owner].append(row)
        rankings = {}
        for owner, rows in rows_of.items():
            own = [photos[row] for row in rows]
            history = _merged(histories.get(owner, ()), own)
            ranked = self._rank(own, history, names, seen[rows], afsvm[rows], votes[rows])
            rankings.update(zip(rows, ranked, strict=True))
        return [rankings[row] for row in range(len(photos))]

    def _rank(self, photos, history, names, seen, afsvm, votes):
        used = {key for photo in history for key in photo.typed}
        removed = {key for photo in history for key in photo.removed}
        sheet = Sheet(photos, self._columns, sorted(used | removed), seen)
        own = sheet.columns(used)
        allowed = sheet.widened(self._public)
        allowed[own] = True
        sheet.confidence *= allowed
        sheet.afsvm = sheet.widened(afsvm) * ("afsvm" in self._stages)
        visual = sheet.confidence.copy()
        sheet.personal[:, self._learned] = PRIOR_WEIGHTS[1] * votes
        keys = sorted(filter(is_content, used | removed))
        columns = sheet.columns(keys)
        spared = 1.0
        if keys and len({photo.id for photo in (*photos, *history)}) > 1:
            said = Statements.of(history, keys)
            tagged = [photo for photo in history if photo.typed]
            if tagged and "personalization" in self._stages:
                shared = self._community.keys if self._community else []
                words = list(dict.fromkeys([*shared, *keys]))
                sheet.personal[:, sheet.columns(words)] = personalize(
                    photos, votes, tagged, words, self._community
                )
            spared = self._teach(sheet, said, names)
        for row, photo in enumerate(photos):
            typed = sheet.columns(photo.typed)
            odds = _TYPED_ODDS * visual[row, typed]
            judged = np.maximum(odds / (odds + 1 - visual[row, typed]), 0.5)
            sheet.confidence[row, typed] = np.where(
                typed < len(vocabulary().keys) * bool(self._text), judged, 0.95
            )
            sheet.confidence[row, sheet.columns(photo.removed)] = 0
        said_confidence = sheet.confidence.copy()
        self._refine(sheet)
        sheet.confidence[:, columns] *= spared
        interest = np.full(len(sheet.keys), openness(history), np.float32)
        interest[own] = 1
        interest[sheet.columns(used.difference(keys))] = 0.4
        sheet.confidence *= allowed
        for scores in (sheet.afsvm, sheet.personal):
            scores *= allowed
        rankings = []
        for row, photo in enumerate(photos):
            typed, gone = sheet.columns(photo.typed), sheet.columns(photo.removed)
            sheet.confidence[row, typed] = said_confidence[row, typed]
            for scores in (sheet.confidence, sheet.afsvm, sheet.refined, sheet.personal):
                scores[row, gone] = 0
            priority = sheet.confidence[row] * interest
            priority[typed] = np.where(
                sheet.refined[row, typed] > 0, sheet.refined[row, typed], priority[typed]
            )
            rankings.append(sheet.ranking(row, priority))
        return rankings

    def _teach(self, sheet: Sheet, said: Statements, names: Mapping[str, str]) -> Floats:
        likeness, columns = self._model.likeness, sheet.columns(said.keys)
        features = features_of(sheet.photos)
        meanings = self._interpret(said, names)
        if interpreter := self._recognizer.interpreter:
            new = meanings.descriptive & np.array([key not in self._columns for key in said.keys])
            matched = expit(interpreter.match.alone(features @ meanings.directions[new].T))
            sheet.raise_to(columns[new], matched, "visual")
        if "spreading" in self._stages:
            carried = carry(sheet.photos, said, meanings, likeness)
            sheet.raise_to(columns, carried.confidence, "batch")
            sheet.from_photo[:, columns] = carried.from_photo
        examples = Examples(said, likeness)
        batches = said.batch_counts()
        habit = (
            np.clip(2 * sheet.personal[:, columns], 0, 1)
            * np.maximum(batches - 1, 0)
            / (batches + 2)
        )
        habit *= np.where(meanings.occasion, UNSEEN_AT_MOST, expit(40 * (0.1 - examples.coherence)))
        sheet.raise_to(columns, habit * ~meanings.descriptive, "personal")
        if "examples" not in self._stages:
            return np.ones(1)
        sheet.raise_to(
            columns, examples.recognize(features) * ~meanings.unseen * (said.counts > 0), "visual"
        )
        return examples.spared(features)

    def _refine(self, sheet: Sheet) -> None:
        rows_of = defaultdict(list)
        for row, photo in enumerate(sheet.photos):
            rows_of[photo.batch].append(row)
        for rows in rows_of.values():
            batch = [sheet.photos[row] for row in rows]
            uses = Counter(key for photo in batch for key in sorted(photo.typed) if is_content(key))
            if not (lexicon := [key for key, _ in uses.most_common(200)]):
                continue
            cells = np.ix_(rows, sheet.columns(lexicon))
            scores = sheet.confidence[cells]
            if "refinement" in self._stages:
                features = features_of(batch)
                similarity = same_thing(self._model.likeness.between(features, features))
                proximity = (
                    self._community.proximity(lexicon) if self._community else np.eye(len(lexicon))
                )
                scores = refine(
                    scores, limit_degree(similarity), limit_degree(proximity), lam=0.1
                ).clip(0, 1)
            sheet.confidence[cells] = sheet.refined[cells] = scores

    def _interpret(self, said: Statements, names: Mapping[str, str]) -> Meanings:
        if self._recognizer.interpreter and self._text:
            return self._recognizer.interpreter.interpret(said, self._text, names)
        return without_text(said)

    def confidences(
        self, key: str, photos: Sequence[Photo], history: Sequence[Photo], names: Mapping[str, str]
    ) -> Floats:
        known = {key: 0} if key in self._columns else {}
        seen = expit(self._recognizer.recognize(photos, list(known)).log_odds)
        sheet = Sheet(photos, known, [key], seen)
        history = history or [Photo(-1, "", -1, photos[0].features)]
        spared = self._teach(sheet, Statements.of(history, [key]), names)
        return (sheet.confidence * spared)[:, 0]

    def describe(self, phrase: str) -> tuple[Floats, Callable[[Floats], Floats]]:
        if not (self._text and (interpreter := self._recognizer.interpreter)):
            raise ValueError("these features have no text tower")
        direction = interpreter.match.directions(self._text.encode([phrase]))[0]
        return direction, lambda cosines: expit(interpreter.match.alone(cosines))

    def important_tags(self, history: Sequence[Photo]) -> list[str]:
        counts = Counter(key for photo in history for key in sorted(photo.typed))
        return [key for key, _ in counts.most_common()]


def _merged(history: Sequence[Photo], photos: Sequence[Photo]) -> list[Photo]:
    said = {p.id: p for p in (*history, *photos) if p.typed or p.removed}
    return [said[id] for id in sorted(said)]
