"""How alike two photos are, judged against what is usual in their library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagger.arrays import Floats
from tagger.kernels import unit

# Unrelated photos have about this cosine, until a library shows otherwise.
_USUAL_COSINE = 0.5
# How many photos it takes for a library's own statistics to count as much as that guess.
_TRUSTED_AFTER = 20
_DIRECTIONS = 96


@dataclass(frozen=True)
class Likeness:
    usual: float  # the cosine of two unrelated photos
    mean: Floats  # (d,)
    directions: Floats  # (d, k), those in which the library varies most
    damping: Floats  # (k,), the share of each that `distinctive` takes away

    @classmethod
    def fit(cls, features: Floats) -> Self:
        count = len(features)
        trust = count / (count + _TRUSTED_AFTER)
        mean = features.mean(axis=0)
        pairs = (count * float(mean @ mean) - 1) / max(count - 1, 1)
        centred = features - mean
        variances, directions = np.linalg.eigh(centred.T @ centred / count)
        # A small library's main directions are its few subjects, which must not be damped.
        floor = variances.mean() * (4 + 2000 / count) + 1e-12
        damping = 1 - np.sqrt(floor / (floor + variances[-_DIRECTIONS:].clip(0)))
        usual = trust * pairs + (1 - trust) * _USUAL_COSINE
        return cls(usual, trust * mean, directions[:, -_DIRECTIONS:].copy(), damping)

    def between(self, left: Floats, right: Floats) -> Floats:
        """For each pair of rows: 0 for unrelated photos, and 1 for the same one."""
        return (left @ right.T - self.usual) / (1 - self.usual)

    def distinctive(self, features: Floats) -> Floats:
        """Unit rows that keep what sets a photo apart: which dog it shows, more than a dog."""
        rows = features - self.mean
        rows -= (rows @ self.directions * self.damping) @ self.directions.T
        return unit(rows)
