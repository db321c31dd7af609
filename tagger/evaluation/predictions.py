"""The models that Li et al. compare, and Tagrank's variants of them, for one owner."""

import numpy as np

from tagger.arrays import Floats
from tagger.evaluation.histories import Community, History
from tagger.personal.metrics import METRICS, ranked_hits
from tagger.personal.model import Personalizer
from tagger.personal.preference import (
    held_out_preference,
    personal_preference,
    tag_distribution,
)


class Predictions:
    """Each model gives scores that broadcast to the future's (n, m)."""

    def __init__(self, community: Community, history: History) -> None:
        self._community, self.history = community, history
        past, owner = history.past, history.owner
        habit = personal_preference(past.tags, past.batches)[None]
        peers = community.peers.predict(habit, owner)
        self._functions = _stack(habit, history.future.votes, peers)
        self._fitted: dict[str, Personalizer] = {}

    def baselines(self) -> dict[str, Floats]:
        preference, votes = tag_distribution(self.history.past.tags), self.history.future.votes
        return {
            "CommunityPreference": self._community.frequency(self.history.owner),
            "Visual": votes,
            "PersonalPreference": preference,
            "Both, equal weights": preference + votes,
        }

    def as_published(self, metric: str) -> Floats:
        past = self.history.past
        preference = tag_distribution(past.tags)
        model = Personalizer([0.5, 0.5], metric, strength=0)
        model.fit(_stack(preference, past.votes), past.tags)
        return model.predict(_stack(preference, self.history.future.votes))

    def equal_weights(self) -> Floats:
        return self._functions.sum(axis=0)

    def fit(self, metric: str) -> Personalizer:
        if metric not in self._fitted:
            past = self.history.past
            habits = held_out_preference(past.tags, past.batches)
            peers = self._community.peers.predict(habits, self.history.owner)
            scores = _stack(habits, past.votes, peers)
            self._fitted[metric] = Personalizer([0.5] * 3, metric).fit(scores, past.tags)
        return self._fitted[metric]

    def personalized(self, metric: str) -> Floats:
        return self.fit(metric).predict(self._functions)

    def measure(self, scores: Floats) -> list[float]:
        truth = self.history.future.tags
        hits = ranked_hits(np.broadcast_to(scores, truth.shape), truth)
        return [metric(hits).mean() for metric in METRICS.values()]


def _stack(*functions: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(*functions))
