import numpy as np
import pytest

from tagger.personal.preference import (
    PeerPreference,
    held_out_preference,
    personal_preference,
    tag_distribution,
)

TAGS = np.array([[1, 0, 1], [1, 0, 1], [1, 0, 1], [0, 1, 1]], bool)
BATCHES = np.array([9, 9, 9, 2])


def test_equation_8():
    assert tag_distribution(TAGS, smoothing=1) == pytest.approx([4 / 11, 2 / 11, 5 / 11])


def test_batches_count_once_and_the_latest_most():
    assert personal_preference(TAGS, BATCHES) == pytest.approx([0.9 / 1.9, 1 / 1.9, 1])


def test_a_photo_never_sees_the_tags_of_its_own_batch():
    assert held_out_preference(TAGS, BATCHES) == pytest.approx(TAGS[[3, 3, 3, 0]].astype(float))
    assert not held_out_preference(TAGS[:3], BATCHES[:3]).any()


def test_no_history_is_no_preference():
    assert personal_preference(TAGS[:0], BATCHES[:0]).tolist() == [0, 0, 0]


def test_peers_are_other_owners_with_words_in_common():
    tags = np.array([[1, 0, 0, 1], [1, 1, 0, 0], [0, 0, 1, 0]], bool)
    peers = PeerPreference().fit(tags, np.array([5, 6, 7]))
    habits = peers.predict(np.array([[1.0, 0, 0, 0], [0, 0, 0, 1]]), owner=5)
    assert habits == pytest.approx(np.array([[1, 1, 0, 0], [0, 0, 0, 0]]))
