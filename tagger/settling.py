"""The last word on confidences: what the owner said of each photo, and the graph refinement."""

from collections import Counter, defaultdict

import numpy as np

from tagger.community import Community
from tagger.lexicon import is_content
from tagger.likeness import Likeness, same_thing
from tagger.matching import vocabulary
from tagger.refinement import limit_degree, refine
from tagger.sheet import Sheet
from tagger.statements import features_of

# How many times the odds of a word rise when the owner types it, or types one that implies it.
_TYPED_ODDS, _IMPLIED_ODDS = 5.0, 3.0
# However the photo looks, its owner is at least as likely right as wrong.
_TYPED_AT_LEAST = 0.5
# For a word that is not built in, the pixels only break ties.
_OTHER_DOUBT = 0.02
_MAX_LEXICON = 200
# λ of Eq. 3. At the paper's weight, a tag leaks to every photo that has its companions.
_PROXIMITY_WEIGHT = 0.1


def admit_statements(sheet: Sheet, built_in: int) -> None:
    """Put in the typed and removed tags. The first `built_in` columns are the built-in words.

    Pixels can cast doubt on a typed "dog", and so lower its rank, but hardly on a typed "Oma".
    """
    relations = vocabulary().relations
    for confidence, photo in zip(sheet.confidence, sheet.photos, strict=True):
        typed = sheet.columns(photo.typed)
        odds = np.ones(built_in, np.float32)
        for word in typed[typed < built_in]:
            related = slice(relations.indptr[word], relations.indptr[word + 1])
            odds[relations.indices[related][relations.data[related] == 1]] = _IMPLIED_ODDS
        odds[typed[typed < built_in]] = _TYPED_ODDS
        seen = confidence[:built_in]
        seen[:] = seen * odds / (seen * odds + 1 - seen)
        doubt = np.where(typed < built_in, 1, _OTHER_DOUBT)
        confidence[typed] = (1 - doubt * (1 - confidence[typed])).clip(_TYPED_AT_LEAST)
        confidence[sheet.columns(photo.removed)] = 0


def refine_batches(
    sheet: Sheet, likeness: Likeness, community: Community | None, strength: float
) -> None:
    """Section 3.3 of Chen et al., on each batch and the tags typed in it.

    A photo's own tags get their order from it (Setting A), and the others may gain confidence
    too (Setting B). None loses any, since a neighbour that lacks a tag does not deny it. At a
    `strength` of 0 the graph has no edges.
    """
    rows_of = defaultdict(list)
    for row, photo in enumerate(sheet.photos):
        rows_of[photo.batch].append(row)
    for rows in rows_of.values():
        batch = [sheet.photos[row] for row in rows]
        uses = Counter(key for photo in batch for key in sorted(photo.typed) if is_content(key))
        if not (lexicon := [key for key, _ in uses.most_common(_MAX_LEXICON)]):
            continue
        cells = np.ix_(np.array(rows), sheet.columns(lexicon))
        looks = likeness.distinctive(features_of(batch))
        similarity = strength * limit_degree(same_thing(looks @ looks.T))
        proximity = community.proximity(lexicon) if community else np.eye(len(lexicon))
        initial = sheet.confidence[cells]
        lam = strength * _PROXIMITY_WEIGHT
        refined = refine(initial, similarity, limit_degree(proximity), lam=lam).clip(0, 1)
        typed = [[key in photo.typed for key in lexicon] for photo in batch]
        sheet.refined[cells] = refined
        sheet.confidence[cells] = np.where(typed, initial, np.maximum(initial, refined))
    for row, photo in enumerate(sheet.photos):
        sheet.withhold(row, sheet.columns(photo.removed))
