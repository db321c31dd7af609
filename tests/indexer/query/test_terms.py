import unicodedata

import pytest

from indexer.query.terms import words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Dogs & CATS!", "dog cat"),
        ("Oma’s children", "oma child"),
        (unicodedata.normalize("NFD", "São_Paulo"), "sao paulo"),
        ("Lisbon2019-07.JPG", "lisbon 2019 07 jpg"),
        ("3f0bed12ab.jpg", "3f0bed12ab jpg"),
        ("20190714party", "20190714 party"),
        ("東京tower", "東 京 tower"),
        ("कुत्ता दिल्ली", "कुत्ता दिल्ली"),
        ("Москва🎂", "москва 🎂"),
        ("-- ?", ""),
    ],
)
def test_words(text, words):
    assert words_of(text) == tuple(words.split())
