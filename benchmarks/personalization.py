"""How long personalizing an owner with 50 photos takes, for all 200 rounds.

    python benchmarks/personalization.py

The sizes are those of Li et al., who report 42 s a round. The baseline is their algorithm as
written: for each sample and photo in turn, fuse and sort the whole vocabulary.
"""

import time
from statistics import median

import numpy as np

from tagger.personal.cross_entropy import CrossEntropySearch
from tagger.personal.metrics import average_precision, ranked_hits
from tagger.personal.model import Personalizer
from tagger.personal.preference import held_out_preference

PHOTOS, TAGS, ROUNDS, BASELINE_ROUNDS = 50, 5073, 200, 10
LIMIT_SECONDS = 2


def history():
    """Base scores (2, n, m) and tags (n, m), with a few tags common and most rare."""
    random = np.random.default_rng(0)
    tags = random.random((PHOTOS, TAGS)) < 0.8 / np.arange(1, TAGS + 1)
    tags[np.arange(PHOTOS), random.integers(20, size=PHOTOS)] = True
    votes = random.normal(0.05 * tags, 0.02)
    return np.stack([held_out_preference(tags, np.arange(PHOTOS) // 5), votes]), tags


def as_written(scores, tags):
    def quality(weights):
        photos = zip(scores.swapaxes(0, 1), tags, strict=True)
        hits = (ranked_hits((weights * each).sum(axis=0), truth) for each, truth in photos)
        return np.mean([average_precision(each) for each in hits])

    search = CrossEntropySearch(BASELINE_ROUNDS)
    search.maximize(lambda samples: np.array([*map(quality, samples)]), np.full((2, TAGS), 0.5))


def seconds(run, *arguments):
    start = time.process_time()
    run(*arguments)
    return time.process_time() - start


def main():
    data = history()
    ours = median(seconds(Personalizer([0.5, 0.5], rounds=ROUNDS).fit, *data) for _ in range(5))
    baseline = seconds(as_written, *data) * ROUNDS / BASELINE_ROUNDS
    print(f"{PHOTOS} photos, {TAGS:,} tags, {ROUNDS} rounds, in CPU time")
    print(f"As written  {baseline:6.2f} s (scaled up from {BASELINE_ROUNDS} rounds)")
    print(f"Tagrank     {ours:6.2f} s, {baseline / ours:.0f} times as fast")
    if ours >= LIMIT_SECONDS:
        raise SystemExit(f"That is over the limit of {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
