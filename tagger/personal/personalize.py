"""An owner's habits: which words they are likely to type, from Li et al.'s personalization."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.inverted_file import tag_matrix
from tagger.memo import Memo
from tagger.personal.community import Community
from tagger.personal.model import MAX_PHOTOS, Personalizer
from tagger.personal.preference import held_out_preference, personal_preference
from tagger.photos import Photo
from tagger.scores import Columns

# The weights of PersonalPreference, Visual and the peers' habits, until a history moves them.
PRIOR_WEIGHTS = (0.5, 0.5, 0.5)
# Shrunk toward the prior, the search settles long before the paper's 200 rounds.
_ROUNDS = 20
_RECENT_PHOTOS = 500


def personalize(
    photos: Sequence[Photo],
    votes: Floats,
    history: Sequence[Photo],
    columns: Columns,
    own: Integers,
    tags: Integers,
    community: Community | None,
    memo: Memo,
) -> Floats:
    """G of Eq. 1, (m, K), for one owner's photos and their neighbours' `votes`.

    `history` is oldest first, and its words are the `own` columns. `tags` (K,) has each word's
    column in the community, or -1.
    """
    personal = np.zeros((len(photos), len(columns)), np.float32)
    personal[:, tags >= 0] = PRIOR_WEIGHTS[1] * votes[:, tags[tags >= 0]]
    if not len(own) or not (history := [p for p in history if p.typed][-_RECENT_PHOTOS:]):
        return personal
    # In the community's order, in which the shared words come first.
    learned = np.flatnonzero(tags >= 0)[np.argsort(tags[tags >= 0])]
    words = np.concatenate([learned, np.setdiff1d(own, learned)])
    typed = tag_matrix([p.typed for p in history], [columns.keys[w] for w in words]).toarray() > 0
    batches = np.array([photo.batch for photo in history])

    def base_functions(preferences: Floats, votes: Floats) -> Floats:
        scores = np.zeros((3, len(votes), len(words)), np.float32)
        scores[0] = preferences
        if community:
            shared = slice(community.shared)
            scores[1, :, : len(learned)] = votes[:, tags[learned]]
            scores[2, :, shared] = community.peers(preferences[:, shared], photos[0].owner)
        return scores

    def fit() -> Personalizer:
        recent = slice(-MAX_PHOTOS, None)
        recent_votes = community.votes(history[recent]) if community else typed[recent, :0]
        past = base_functions(held_out_preference(typed, batches)[recent], recent_votes)
        return Personalizer(PRIOR_WEIGHTS, rounds=_ROUNDS).fit(past, typed[recent])

    present = base_functions(personal_preference(typed, batches)[None], votes)
    personal[:, words] = memo.get(Personalizer, fit).predict(present)
    return personal
