"""From several kinds of evidence to the chance that a photo shows a tag.

Untagged does not mean absent, so each tag is modelled as P(typed) = c · P(shown), where
P(shown) = σ(w · evidence) and c is how often people trouble to type it (Elkan and Noto, 2008).
A few examples cannot tell a rare tag from a neglected one, so both have priors.

Shapes: n photos, T tags, F kinds of evidence, one of which is constant.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats

_ROUNDS = 8
# Tags fitted at a time, which keeps their evidence in the processor's cache.
_BLOCK = 32


def fit_weights(
    evidence: Sequence[Floats], typed: Floats, trust: Floats, prior: Floats, spread: Floats
) -> Floats:
    """The most probable [w, logit c] for each tag, (T, F + 1), by Fisher scoring.

    Each kind of `evidence`, `typed` and the photos' weights `trust` are (n, T). The priors are
    normal, with the means `prior` and the deviations `spread`, both (T, F + 1).
    """
    weights = []
    for start in range(0, len(prior), _BLOCK):
        tags = slice(start, start + _BLOCK)
        stacked = np.stack([kind.T[tags] for kind in evidence], axis=1).copy()
        observed = typed.T[tags].copy(), trust.T[tags].copy()
        weights.append(_fit(stacked, *observed, prior[tags], spread[tags]))
    return np.vstack(weights)


def _fit(evidence: Floats, typed: Floats, trust: Floats, prior: Floats, spread: Floats) -> Floats:
    # Steps are in units of the prior's deviations, so that a deviation of 0 fixes a weight.
    prior, spread = prior.astype(np.float32), spread.astype(np.float32)
    moved = np.zeros_like(prior)
    for _ in range(_ROUNDS):
        weights = prior + moved * spread
        shown = expit(weights[:, None, :-1] @ evidence)
        diligence = expit(weights[:, -1, None, None])
        chance = diligence * shown + 1e-5
        # The derivatives of log(chance).
        slopes = np.concatenate(
            [(1 - shown) * evidence, np.broadcast_to(1 - diligence, shown.shape)], axis=1
        )
        slopes *= spread[:, :, None]
        scale = trust[:, None] / (1.0001 - chance)
        gradient = (slopes * (scale * (typed[:, None] - chance))).sum(axis=2) - moved
        information = (slopes * (scale * chance)) @ slopes.transpose(0, 2, 1)
        information += np.eye(prior.shape[1], dtype=np.float32)
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        moved += step / np.maximum(np.abs(step * spread).max(axis=1, keepdims=True), 1)
    return prior + moved * spread
