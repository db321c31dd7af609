"""The models that learn from the whole library. None of them scores a photo that it trained on.

Shapes: n training photos, m photos to score, T tags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagger.afsvm import AFSVM, Platt, Sampling
from tagger.arrays import Floats, Integers
from tagger.photos import Photo
from tagger.ridge import KernelRidge
from tagger.statements import Statements, features_of

# Each batch is scored by the AFSVM that trained on the other folds.
_FOLDS = 2
_SAMPLING = Sampling(positives=150, negatives=250)
# A photo that nobody tagged says little about what it does not show.
_UNTAGGED_TRUST = 0.3


class Scores(NamedTuple):
    """Each is (m, T). The first two are in deviations from the library's mean."""

    ridge: Floats
    svm: Floats
    probabilities: Floats  # AFSVM's, that someone would type the tag


@dataclass(frozen=True)
class _Fold:
    svm: AFSVM
    mean: Floats  # (T,), of the decision values on the fold's own photos
    deviation: Floats

    def standardized(self, features: Floats, tags: Integers) -> Floats:
        return (self.svm.decision_function(features, tags) - self.mean[tags]) / self.deviation[tags]


@dataclass(frozen=True)
class Classifiers:
    training: Statements
    ridge: KernelRidge
    ridge_mean: Floats
    ridge_deviation: Floats
    folds: tuple[_Fold, ...]
    platt: Platt

    @classmethod
    def fit(cls, training: Statements, words: Floats | None) -> tuple[Self, Scores]:
        """Also gives each training photo's scores from models that did not see its batch.

        `words` (k, d) are text directions, whose matches join AFSVM's augmented features.
        """
        features = training.features
        ridge = KernelRidge()
        groups = np.unique(training.batches, return_inverse=True)[1]
        held_out = ridge.fit_predict(features, training.typed, trust(training), groups)
        mean, deviation = held_out.mean(axis=0), held_out.std(axis=0) + 1e-6

        said = (training.typed - training.removed).tocsr()
        decisions = np.zeros_like(held_out)
        folds = []
        for fold in range(_FOLDS):
            inside = _fold_of(training.batches) == fold
            rest = np.flatnonzero(~inside) if not inside.all() else np.arange(1)
            svm = AFSVM(sampling=_SAMPLING).fit(features[rest], said[rest], words)
            values = svm.decision_function(features[inside] if inside.any() else features)
            folds.append(_Fold(svm, values.mean(axis=0), values.std(axis=0) + 1e-3))
            if inside.any():
                decisions[inside] = (values - folds[-1].mean) / folds[-1].deviation
        platt = Platt().fit(decisions, training.typed.toarray() > 0)
        scores = Scores((held_out - mean) / deviation, decisions, platt.predict_proba(decisions))
        return cls(training, ridge, mean, deviation, tuple(folds), platt), scores

    def score(self, photos: Sequence[Photo], tags: Integers) -> Scores:
        features = features_of(photos)
        ridge = self.ridge.predict(features, tags)
        ids = np.array([photo.id for photo in photos])
        known = np.isin(ids, self.training.ids)
        rows = np.searchsorted(self.training.ids, ids[known])
        typed = self.training.typed[:, tags][rows].toarray()
        ridge[known] = self.ridge.leave_out(ridge[known], rows, typed)

        decisions = np.zeros_like(ridge)
        fold_of = _fold_of(np.array([photo.batch for photo in photos]))
        for fold in np.unique(fold_of):
            decisions[fold_of == fold] = self.folds[fold].standardized(
                features[fold_of == fold], tags
            )
        ridge = (ridge - self.ridge_mean[tags]) / self.ridge_deviation[tags]
        return Scores(ridge, decisions, self.platt.predict_proba(decisions, tags))


def _fold_of(batches: Integers) -> Integers:
    return batches % _FOLDS


def trust(training: Statements) -> Floats:
    return np.where(training.tagged, 1, _UNTAGGED_TRUST).astype(np.float32)
