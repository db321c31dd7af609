"""Joins the text match and the classifiers' decisions into one confidence for each learned tag.

Shapes: n training photos, m photos to score, d features, T tags.
"""

from collections import Counter
from collections.abc import Sequence, Set

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats, Integers
from tagger.inverted_file import InvertedFile
from tagger.photos import Photo
from tagger.similarity import Similarity
from tagger.visual.calibration import fit_weights
from tagger.visual.classifiers import Decisions
from tagger.words.kinds import GUESS_AT_MOST, Kinds
from tagger.words.relations import thoroughness

_REMOVED_TRUST = 4
# A tag's calibration starts from priors for each kind of `evidence`, and then for its diligence.
# A word that describes photos has fitted means. Any other is presumed rare and diligently typed.
_DESCRIPTIVE_SPREAD = (0.2, 0.05, 0.15, 0.1, 0.1, 1.5)
_OTHER_MEAN, _OTHER_SPREAD = (-5.0, 0.0, 0.3, 0.0, 0.2, 0.5), (2.0, 0.0, 0.7, 0.0, 0.5, 0.7)
_DILIGENCE = -1.5
_STAGES = ("", "", "ridge", "ridge", "afsvm", "")
# Examples less alike than this are alike by chance.
_CHANCE = 0.1


def evidence(matches: Floats, decisions: Decisions) -> list[Floats]:
    return [np.ones_like(matches), matches, decisions.typed, decisions.implied, decisions.svm]


def calibrate(
    photos: Sequence[Photo],
    inverted: InvertedFile,
    kinds: Kinds,
    terms: Sequence[Floats],
    fitted: Floats,
    without: Set[str] = frozenset(),
    stands_for: Floats | float = 1.0,
) -> Floats:
    """(T, 5): the weights of the `terms` of `evidence`, starting from the encoder's `fitted` ones.

    Where the `photos` are a sample, each `stands_for` (n, 1) so many of the library's.
    """
    own = _one_keyworder(photos, inverted)
    means = np.insert(np.column_stack([1 - own, own]) @ fitted, len(terms), _DILIGENCE, 1)
    descriptive, used = kinds.descriptive[:, None], [stage not in without for stage in _STAGES]
    prior = np.where(descriptive, means, _OTHER_MEAN) * used
    spread = np.where(descriptive, _DESCRIPTIVE_SPREAD, _OTHER_SPREAD) * used
    trust = stands_for * (1 + (_REMOVED_TRUST - 1) * inverted.removed.toarray())
    return fit_weights(terms, inverted.typed.toarray(), trust, prior, spread)[:, :-1]


def prototypes(inverted: InvertedFile, similarity: Similarity) -> Floats:
    """(T, d): a photo's dot product is 1 if it resembles the examples as they do each other."""
    sums, counts = inverted.typed.T @ similarity.distinctive(inverted.features), inverted.counts
    coherence = ((sums**2).sum(axis=1) / counts - 1) / (counts - 1)
    return (sums / (counts * coherence.clip(_CHANCE))[:, None]).astype(np.float32)


def fuse(
    terms: Sequence[Floats], weights: Floats, resemblance: Floats, kinds: Kinds, tags: Integers
) -> Floats:
    """(m, len(tags)), given the photos' `resemblance` to these tags' `prototypes`."""
    fused = expit(sum(weight * term for weight, term in zip(weights.T, terms, strict=True)))
    # To a classifier, a word that is on most of a small library is likely anywhere.
    alike = expit(10 * (resemblance - 0.35)) * kinds.opaque[tags]
    reason = np.maximum(alike, np.where(kinds.descriptive[tags], 1, GUESS_AT_MOST))
    return fused * reason * ~kinds.withheld[tags]


def _one_keyworder(photos: Sequence[Photo], inverted: InvertedFile) -> Floats:
    """(T,): how far each tag's examples are one thorough owner's, who means one thing by it."""
    care, shares = np.array([*map(thoroughness, photos)]), []
    for rows in map(inverted.typed_on, range(len(inverted.keys))):
        most = max(Counter(inverted.owners[row] for row in rows).values())
        shares.append((most - 1) / (len(rows) - 1) * care[rows].mean())
    return np.array(shares)
