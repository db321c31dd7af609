"""How alike two photos are, judged against what is usual in their library."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.kernels import unit

# Unrelated photos have about this cosine in SigLIP's space. It counts as this many photos.
_USUAL_COSINE, _GUESS_WEIGHT = 0.5, 20
_DIRECTIONS = 96
# The likenesses at which two photos show the same thing, and the same kind of thing.
_SAME_THING, _SAME_KIND = 0.5, 0.16


@dataclass(frozen=True)
class Similarity:
    centre: Floats  # (d,)
    directions: Floats  # (d, k), those in which the library varies most
    damping: Floats  # (k,), the share of each that is taken away

    @classmethod
    def fit(cls, features: Floats, *, guess: bool) -> Self:
        """Without a `guess` at the features' usual cosine, a few photos must show it alone."""
        count, mean = len(features), features.mean(axis=0)
        common = float(mean @ mean) + 1e-9
        usual = (count * common - 1) / (count - 1) if count > 1 else common
        if guess:
            usual = (count * usual + _GUESS_WEIGHT * _USUAL_COSINE) / (count + _GUESS_WEIGHT)
        # Just enough of the mean to take away the usual cosine. All of it would make five photos
        # of one dog look unrelated, if they were the whole library.
        centre = mean * (1 - max(1 - usual / common, 0) ** 0.5)
        centred = features - mean
        variances, directions = np.linalg.eigh(centred.T @ centred / count)
        # A small library's main directions are its few subjects, which must not be damped.
        floor = variances.mean() * (4 + 4000 / count) + 1e-12
        damping = 1 - np.sqrt(floor / (floor + variances[-_DIRECTIONS:].clip(0)))
        return cls(centre, directions[:, -_DIRECTIONS:].copy(), damping)

    def distinctive(self, features: Floats) -> Floats:
        """Unit rows whose cosine is near 0 for unrelated photos, and 1 for the same one.

        They keep what sets a photo apart: which dog it shows, more than that it shows a dog.
        """
        rows = features - self.centre
        return unit(rows - (rows @ self.directions * self.damping) @ self.directions.T)


def same_thing(likeness: Floats) -> Floats:
    """The chance that two photos of one batch show the same thing."""
    return expit(20 * (likeness - _SAME_THING))


def same_kind(likeness: Floats) -> Floats:
    """The chance that someone would call two photos similar. It never saturates, to keep order."""
    return expit(10 * (likeness - _SAME_KIND))
