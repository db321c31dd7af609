"""An owner's habits: which words they are likely to type, from Li et al.'s personalization."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.inverted_file import tag_matrix
from tagger.personal.community import Community
from tagger.personal.model import MAX_PHOTOS, Personalizer
from tagger.personal.preference import held_out_preference, personal_preference
from tagger.photos import Photo

# The weights of PersonalPreference, Visual and the peers' habits, until a history moves them.
PRIOR_WEIGHTS = (0.5, 0.5, 0.5)
# Shrunk toward the prior, the search settles long before the paper's 200 rounds.
_ROUNDS = 20
_RECENT_PHOTOS = 500


def personalize(
    photos: Sequence[Photo],
    votes: Floats,
    history: Sequence[Photo],
    keys: Sequence[str],
    community: Community | None,
) -> Floats:
    """G of Eq. 1, (m, len(keys)), for one owner's photos and their neighbours' `votes`.

    `keys` begin with the community's, and `history` is oldest first.
    """
    history = [photo for photo in history if photo.typed][-_RECENT_PHOTOS:]
    tags = tag_matrix([photo.typed for photo in history], keys).toarray() > 0
    batches = np.array([photo.batch for photo in history])

    def base_functions(preferences: Floats, votes: Floats) -> Floats:
        scores = np.zeros((3, len(votes), len(keys)), np.float32)
        scores[0] = preferences
        if community:
            shared = slice(len(community.keys))
            scores[1, :, shared] = votes
            scores[2, :, shared] = community.peers(preferences[:, shared], photos[0].owner)
        return scores

    recent = slice(-MAX_PHOTOS, None)
    recent_votes = community.votes(history[recent]) if community else tags[recent, :0]
    past = base_functions(held_out_preference(tags, batches)[recent], recent_votes)
    personalizer = Personalizer(PRIOR_WEIGHTS, rounds=_ROUNDS).fit(past, tags[recent])
    return personalizer.predict(base_functions(personal_preference(tags, batches)[None], votes))
