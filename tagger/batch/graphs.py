"""What the tagged photos of a batch say about its others, by Eq. 3 of Chen et al.

The graphs carry the difference between what was typed and what was seen. Smoothing the scores
themselves would only blur them.

Shapes: m photos, M in one batch, T of the owner's words.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from more_itertools import map_reduce
from scipy.special import expit, logit

from tagger.arrays import Floats
from tagger.batch.refinement import limit_degree, refine, tag_proximity
from tagger.inverted_file import InvertedFile, features_of, tag_matrix
from tagger.parameters import Refinement
from tagger.photos import Photo
from tagger.ranking import CONFIDENT
from tagger.scores import SOURCES, Scores
from tagger.similarity import Similarity
from tagger.words.kinds import Interpreter, Kinds
from tagger.words.relations import related, thoroughness
from tagger.words.restraint import may_infer
from tagger.words.text_match import Pictures

_MAX_LEXICON = 200
# A word's absence counts in full if its owner types it this often where it is true. One that was
# typed once must still find its other photos.
_DILIGENT, _SAMPLE = 0.1, 600
# Less evidence than this counts for little: of edges to tagged photos, and of such photos.
_FEW_EDGES, _FEW_PHOTOS = 0.02, 3


def batch_lexicons(photos: Sequence[Photo]) -> dict[int, list[str]]:
    """The tags typed in each batch, the commonest first."""
    lexicons = {}
    for batch, members in map_reduce(photos, lambda photo: photo.batch).items():
        uses = Counter(key for photo in members for key in sorted(photo.typed) if may_infer(key))
        lexicons[batch] = [key for key, _ in uses.most_common(_MAX_LEXICON)]
    return lexicons


@dataclass(frozen=True)
class Refiner:
    history: InvertedFile
    kinds: Kinds
    similarity: Similarity
    missed: Floats  # (T,): how far it counts against a word that its owner left it out

    @classmethod
    def of(
        cls,
        said: Sequence[Photo],
        history: InvertedFile,
        kinds: Kinds,
        similarity: Similarity,
        interpreter: Interpreter,
    ) -> Self:
        """`said` is the photos of the `history`."""
        thorough, diligence = [p for p in said if thoroughness(p)], np.zeros(len(history.keys))
        if sample := thorough[:: len(thorough) // _SAMPLE + 1]:
            wholes = Pictures.wholes(features_of(sample))
            shown = expit(interpreter.log_odds(wholes, history.keys, kinds)).mean(axis=0)
            diligence = history.counts / (shown * len(thorough) + 1) * kinds.descriptive
        return cls(history, kinds, similarity, np.minimum(diligence / _DILIGENT, 1))

    def refined(self, photos: Sequence[Photo], scores: Scores, fitted: Refinement) -> Scores:
        before = scores.confidence
        shift = np.tensordot(fitted.weights, self.evidence(photos, before, fitted), 1)
        after = np.where(shift != 0, expit(logit(before.clip(max=0.999)) + shift), before)
        after = np.minimum(after, np.maximum(before, self.kinds.ceiling))
        credited = (before < CONFIDENT) & (after >= CONFIDENT) & (scores.from_photo >= 0)
        source = np.where(credited, SOURCES.index("batch"), scores.source)
        return replace(scores, confidence=after.astype(np.float32), source=source)

    def evidence(self, photos: Sequence[Photo], confidence: Floats, fitted: Refinement) -> Floats:
        """(2, m, T): what similar photos add or take away, and that the batch lacks the word."""
        evidence, keys = np.zeros((2, *confidence.shape), np.float32), self.history.keys
        columns = {key: column for column, key in enumerate(keys)}
        for rows in map_reduce(range(len(photos)), lambda row: photos[row].batch).values():
            batch = [photos[row] for row in rows]
            if len(batch) == 1 or not any(photo.typed for photo in batch):
                continue
            typed = tag_matrix([photo.typed for photo in batch], keys).toarray()
            implied = np.maximum(typed, (related(batch, keys) == 1).toarray())
            silent = np.array([*map(thoroughness, batch)])[:, None] * (1 - implied)
            count = silent.sum(axis=0) * ~implied.any(axis=0)
            evidence[1, rows] = self.missed * count / (count + _FEW_PHOTOS)

            [lexicon] = batch_lexicons(batch).values()
            if at := [columns[key] for key in lexicon if key in columns]:
                seen = confidence[rows]
                surprise = typed * np.minimum(1 - seen, 0.5) - silent * seen * self.missed
                carried = self._carry(batch, at, surprise[:, at], (typed + silent)[:, at], fitted)
                evidence[0][np.ix_(rows, at)] = carried * (1 - typed[:, at])
        return evidence

    def _carry(
        self, batch: Sequence[Photo], at: list[int], values: Floats, say: Floats, fitted: Refinement
    ) -> Floats:
        """(M, len(at)): the mean of the neighbours' `values`, among those that have a `say`."""
        looks, typed = self.similarity.distinctive(features_of(batch)), self.history.typed[:, at]
        edges = limit_degree(np.exp(fitted.sharpness * (looks @ looks.T - 1)))
        proximity = limit_degree(tag_proximity((typed.T @ typed).toarray(), len(self.history.ids)))
        smooth = refine(values, edges, proximity, fitted.smoothing, fitted.proximity)
        weight = refine(say, edges, proximity, fitted.smoothing, fitted.proximity)
        return edges @ smooth / (edges @ weight + _FEW_EDGES)
