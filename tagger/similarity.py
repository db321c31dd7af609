"""How alike two photos are, judged against what is usual in their library."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.kernels import unit

# Two different pets have about this cosine in SigLIP's space. It counts as this many photos.
_TWO_PETS, _GUESS_WEIGHT = 0.78, 20
# The bounds of the likeness by which unrelated photos deviate, and how many photos measure it.
_CHANCE, _SAMPLE = (0.07, 0.35), 300
_DIRECTIONS = 96
# The likenesses at which two photos are of one shot, of the same thing, and of the same kind.
_SAME_SHOT, _SAME_THING, _SAME_KIND = 0.75, 0.5, 0.16


@dataclass(frozen=True)
class Similarity:
    centre: Floats  # (d,)
    directions: Floats  # (d, k), those in which the library varies most
    damping: Floats  # (k,), the share of each that is taken away
    chance: float  # the deviation of unrelated photos' likeness, which is high among a few

    @classmethod
    def fit(cls, features: Floats, pets: float = 0) -> Self:
        """What all of a library's photos share tells nothing, be they eight abstract pictures.

        But a few photos may all be of one dog. `pets` is the share that shows an animal.
        """
        count, mean = len(features), features.mean(axis=0)
        common = float(mean @ mean) + 1e-9
        usual = (count * common - 1) / (count - 1) if count > 1 else common
        usual -= max(usual - _TWO_PETS, 0) * pets * _GUESS_WEIGHT / (count + pets * _GUESS_WEIGHT)
        # Just enough of the mean to take away the usual cosine.
        centre = mean * (1 - max(1 - usual / common, 0) ** 0.5)
        centred = features - mean
        variances, directions = np.linalg.eigh(centred.T @ centred / count)
        # A small library's main directions are its few subjects, which must not be damped.
        floor = variances.mean() * (4 + 4000 / count) + 1e-12
        damping = 1 - np.sqrt(floor / (floor + variances[-_DIRECTIONS:].clip(0)))
        fitted = cls(centre, directions[:, -_DIRECTIONS:].copy(), damping, _CHANCE[0])
        looks = fitted.distinctive(features[:: count // _SAMPLE + 1])
        pairs = (looks @ looks.T)[np.triu_indices(len(looks), 1 if count > 1 else 0)]
        deviation = 1.48 * np.median(abs(pairs - np.median(pairs)))
        return replace(fitted, chance=float(np.clip(deviation, *_CHANCE)))

    def distinctive(self, features: Floats) -> Floats:
        """Unit rows whose cosine is near 0 for unrelated photos, and 1 for the same one.

        They keep what sets a photo apart: which dog it shows, more than that it shows a dog.
        """
        return unit(self.damped(features - self.centre))

    def damped(self, rows: Floats) -> Floats:
        return rows - (rows @ self.directions * self.damping) @ self.directions.T

    def beats_chance(self, likeness: Floats) -> Floats:
        return expit(6 * (likeness / self.chance - 2))


def same_shot(likeness: Floats) -> Floats:
    """The chance that two photos of one batch are frames of one burst, or edits of one frame."""
    return expit(30 * (likeness - _SAME_SHOT))


def same_thing(likeness: Floats) -> Floats:
    """The chance that two photos of one batch show the same thing."""
    return expit(20 * (likeness - _SAME_THING))


def same_kind(likeness: Floats) -> Floats:
    """The chance that someone would call two photos similar. It never saturates, to keep order."""
    return expit(10 * (likeness - _SAME_KIND))
