"""Collections in which the right answers are known."""

import numpy as np

from tagger.evaluation.collection import Collection
from tagger.photos import Photo

WORDS = ["dog", "boat", "tree", "cake", "bridge", "horse"]


def planted(owners=12, days=4, size=6, typing=0.7, slips=0.0, seed=0):
    """Each photo shows one word. Owners type it by `typing`, and another one by `slips`."""
    random = np.random.default_rng(seed)
    looks = random.normal(size=(len(WORDS), 24))
    photos, labels = [], {}
    for batch in range(owners * days):
        for _ in range(size):
            shown = random.integers(len(WORDS))
            features = looks[shown] + random.normal(scale=0.4, size=24)
            features = (features / np.linalg.norm(features)).astype(np.float32)
            typed = {WORDS[shown]} if random.random() < typing else set()
            if random.random() < slips:
                typed.add(WORDS[random.integers(len(WORDS))])
            id = len(photos)
            labels[id] = frozenset({WORDS[shown]})
            photos.append(Photo(id, f"owner {batch % owners}", batch, features, frozenset(typed)))
    return Collection(photos, labels=labels, concepts=sorted(WORDS))


def cells(findings, title):
    """A table as {first cell: {column: cell}}."""
    [table] = [table for table in findings.tables if table.title.startswith(title)]
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}
