"""The models that learn from the whole library. None of them scores a photo that it trained on.

Shapes: n training photos, m photos to score, T tags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers
from tagger.inverted_file import InvertedFile, features_of
from tagger.photos import Photo
from tagger.visual.afsvm import AFSVM, POPULAR_TAGS, Platt, Sampling
from tagger.visual.ridge import KernelRidge

# A photo that AFSVM trained on is scored by one that trained on the other folds of batches.
FOLDS = 2
SAMPLING = Sampling(positives=100, negatives=250)
# A tag with fewer examples is not popular enough to inform the others.
_POPULAR_FROM = 10
# A photo that nobody tagged says little about what it does not show.
_UNTAGGED_TRUST, _LEAST_UNTAGGED = 0.3, 50


class Decisions(NamedTuple):
    """Each is (m, T). All but the last are in deviations from the library's mean."""

    typed: Floats  # the ridge's, for the tag itself
    implied: Floats  # the ridge's, for the tag or any that implies it
    svm: Floats
    probabilities: Floats  # AFSVM's, that someone would type the tag


@dataclass(frozen=True)
class _Scale:
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(values.mean(axis=0), values.std(axis=0) + 1e-3)

    def apply(self, values: Floats, columns: Integers | slice = slice(None)) -> Floats:
        return (values - self.mean[columns]) / self.deviation[columns]


@dataclass(frozen=True)
class _Fold:
    svm: AFSVM
    scale: _Scale


@dataclass(frozen=True)
class Classifiers:
    ids: Integers  # (n,), rising
    batches: Integers  # rising, at least two. They take turns between the folds.
    targets: sparse.csc_array  # (n, 2T): the typed tags, and then the implied ones
    ridge: KernelRidge
    scale: _Scale
    folds: tuple[_Fold, ...]  # and last, for all other photos, the one that left nothing out
    sampled: Integers  # the ids of the photos that they trained on
    platt: Platt

    @classmethod
    def fit(
        cls, inverted: InvertedFile, implied: sparse.csc_array, prelearned: Floats, shared: int
    ) -> tuple[Self, Decisions]:
        """Also gives each training photo's scores from models that did not see its batch.

        `prelearned` (n, k) joins AFSVM's augmented features. So do the linear SVMs of popular tags,
        but only among the first `shared`, since a private word must inform no other.
        """
        ridge = KernelRidge()
        targets = sparse.hstack([inverted.typed, implied], format="csc")
        trust = np.where(inverted.tagged, 1, _UNTAGGED_TRUST).astype(np.float32)
        batches, groups = np.unique(inverted.batches, return_inverse=True)
        held_out = ridge.fit_predict(inverted.features, targets, trust, groups)
        scale = _Scale.of(held_out)

        signed = (inverted.typed - inverted.removed).tocsr()
        decisions = np.zeros(inverted.typed.shape, np.float32)
        popular = min(int((inverted.counts[:shared] >= _POPULAR_FROM).sum()), POPULAR_TAGS)
        sampled, folds = _sampled(inverted), []
        for fold in range(FOLDS + 1):
            inside = groups % FOLDS == fold
            # The sample may have missed a fold of a few untagged photos.
            rows = sampled & ~inside if (sampled & ~inside).any() else ~inside
            unseen = inside if fold < FOLDS else slice(None)
            svm = AFSVM(popular, sampling=SAMPLING)
            svm.fit(inverted.features[rows], signed[rows], prelearned[rows])
            values = svm.decision_function(inverted.features[unseen], prelearned[unseen])
            folds.append(_Fold(svm, _Scale.of(values)))
            if fold < FOLDS:
                decisions[inside] = folds[-1].scale.apply(values)
        platt = Platt().fit(decisions, inverted.typed.toarray() > 0)
        typed, related = np.hsplit(scale.apply(held_out), 2)
        scores = Decisions(typed, related, decisions, platt.predict_proba(decisions))
        svms = tuple(folds), inverted.ids[sampled]
        return cls(inverted.ids, batches, targets, ridge, scale, *svms, platt), scores

    def decide(self, photos: Sequence[Photo], prelearned: Floats, tags: Integers) -> Decisions:
        features = features_of(photos)
        columns = np.concatenate([tags, tags + self.targets.shape[1] // 2])
        predicted = self.ridge.predict(features, columns)
        ids = np.array([photo.id for photo in photos])
        known = np.isin(ids, self.ids)
        rows = np.searchsorted(self.ids, ids[known])
        targets = self.targets[:, columns][rows].toarray()
        predicted[known] = self.ridge.leave_out(predicted[known], rows, targets)
        typed, implied = np.hsplit(self.scale.apply(predicted, columns), 2)

        decisions = np.zeros_like(typed)
        fold_of = np.searchsorted(self.batches, [photo.batch for photo in photos]) % FOLDS
        fold_of[~np.isin(ids, self.sampled)] = FOLDS
        for number in np.unique(fold_of):
            fold, inside = self.folds[number], fold_of == number
            values = fold.svm.decision_function(features[inside], prelearned[inside], tags)
            decisions[inside] = fold.scale.apply(values, tags)
        return Decisions(typed, implied, decisions, self.platt.predict_proba(decisions, tags))


def _sampled(inverted: InvertedFile) -> Booleans:
    """Tagged photos make the surer negatives. Others fill in where there are too few of them."""
    sampled = inverted.tagged | (inverted.removed.sum(axis=1) > 0)
    others = np.random.default_rng(0).permutation(np.flatnonzero(~sampled))
    sampled[others[: max(SAMPLING.negatives - sampled.sum(), _LEAST_UNTAGGED)]] = True
    return sampled
