"""The cross-entropy method: Table 1 of Li et al."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Floats


@dataclass(frozen=True)
class CrossEntropySearch:
    """Maximizes any function of weights between 0 and 1. The defaults are the paper's."""

    rounds: int = 200  # T
    samples: int = 10  # n
    elite: int = 2  # s
    trials: int = 20  # N, which the paper leaves open
    seed: int = 0

    def maximize(
        self, objective: Callable[[Floats], Floats], start: Floats, pull: float = 0.0
    ) -> Floats:
        """The best weights found. `objective` scores a stack (samples, *start.shape) at once.

        With no `pull` this is the paper's algorithm, in which a weight that the objective does
        not depend on drifts to 0 or to 1 by chance. A pull between 0 and 1 turns Eq. 7 into the
        posterior mean under a Beta prior at `start`, so only steady evidence moves a weight.
        Θ then never settles, and its mean over the later rounds is the answer.
        """
        random = np.random.default_rng(self.seed)
        theta = start
        path = [start]
        for _ in range(self.rounds):
            shape = (self.samples, *start.shape)
            samples = random.binomial(self.trials, theta, shape) / self.trials  # Eq. 6
            elite = samples[np.argsort(-objective(samples), kind="stable")[: self.elite]]
            theta = (1 - pull) * elite.mean(axis=0) + pull * start  # Eq. 7
            path.append(theta)
        return np.mean(path[self.rounds // 4 :], axis=0) if pull else theta
