from collections import Counter
from importlib.resources import files

import pytest

from tagger.words.vocabulary import built_in_words


def rows() -> list[list[str]]:
    text = files("tagger.words").joinpath("vocabulary.tsv").read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines() if line and not line.startswith("#")]


def test_size() -> None:
    assert 1000 <= len(built_in_words()) <= 2000


def test_no_word_is_listed_twice() -> None:
    counts = Counter(row[0] for row in rows())
    assert [name for name, count in counts.items() if count > 1] == []


def test_rows_are_well_formed() -> None:
    assert [row for row in rows() if not (2 <= len(row) <= 4 and row[-1])] == []
    for name, word in built_in_words().items():
        assert name == word.name == name.strip().lower()
        assert 1 <= word.commonness <= 5, name
        assert len(word.often_with) <= 5, name


def test_related_words_are_other_words_of_the_list() -> None:
    words = built_in_words()
    for name, word in words.items():
        related = word.implies | word.often_with
        assert related <= words.keys(), name
        assert name not in related


@pytest.mark.parametrize(
    ("name", "implied"),
    [
        ("poodle", {"dog", "mammal", "animal"}),
        ("sofa", {"couch", "furniture"}),
        ("bike", {"bicycle", "vehicle"}),
        ("bicycle", {"bike", "vehicle"}),
        ("bride", {"woman", "person", "wedding"}),
    ],
)
def test_implications_are_followed(name: str, implied: set[str]) -> None:
    assert implied <= built_in_words()[name].implies


@pytest.mark.parametrize(
    ("name", "other"),
    [("dog", "poodle"), ("teddy bear", "bear"), ("computer mouse", "animal"), ("ski", "snow")],
)
def test_implications_do_not_overreach(name: str, other: str) -> None:
    assert other not in built_in_words()[name].implies
