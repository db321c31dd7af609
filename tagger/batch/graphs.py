"""Each batch's lexicon and its two graphs, on which the refinement runs."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from more_itertools import map_reduce

from tagger.arrays import Floats
from tagger.batch.refinement import limit_degree, refine
from tagger.inverted_file import features_of
from tagger.photos import Photo
from tagger.scores import Columns
from tagger.similarity import Similarity, same_thing
from tagger.words.normal_forms import is_content

_MAX_LEXICON = 200
# λ of Eq. 3. At the paper's weight, a tag leaks to every photo that has its companions.
_PROXIMITY_WEIGHT = 0.1


def refine_batches(
    confidence: Floats,
    photos: Sequence[Photo],
    columns: Columns,
    similarity: Similarity,
    proximity: Callable[[Sequence[str]], Floats],
    strength: float,
) -> Floats:
    """F of Eq. 3, (m, K), for the tags typed in each photo's batch. It is zero for the others.

    At a `strength` of 0 the graph has no edges.
    """
    refined = np.zeros_like(confidence)
    for rows in map_reduce(range(len(photos)), lambda row: photos[row].batch).values():
        batch = [photos[row] for row in rows]
        uses = Counter(key for photo in batch for key in sorted(photo.typed) if is_content(key))
        if not (lexicon := [key for key, _ in uses.most_common(_MAX_LEXICON)]):
            continue
        cells = np.ix_(np.array(rows), columns.of(lexicon))
        looks = similarity.distinctive(features_of(batch))
        graphs = strength * limit_degree(same_thing(looks @ looks.T)), proximity(lexicon)
        lam = strength * _PROXIMITY_WEIGHT
        smooth = refine(confidence[cells], graphs[0], limit_degree(graphs[1]), lam=lam)
        refined[cells] = smooth.clip(0, 1)
    return refined
