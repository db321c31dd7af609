from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.query import QueryError, quote, resolve
from indexer.query.syntax import (
    MAX_DEPTH,
    MAX_LENGTH,
    MAX_MODEL_PHOTOS,
    MAX_MODEL_TERMS,
    MAX_TERMS,
)
from indexer.query.tree import (
    EVERYTHING,
    And,
    Batch,
    Fallback,
    Missing,
    Not,
    Or,
    Owner,
    Photos,
    Rating,
    Tag,
    Taken,
    Untagged,
)
from tagger.words.normal_forms import normal_form
from tests.indexer.query.texts import Lookups, queries_as_typed

LIBRARY = Lookups([*'dog cat sky hot rex ocean -5° or 12"'.split(), "hot dog", "party (2019)"])
dog, cat, sky = Tag("dog"), Tag("cat"), Tag("sky")


def all_of(*parts):
    return And(parts)


def any_of(*parts):
    return Or(parts)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (" \t", EVERYTHING),
        ("Dogs", dog),
        ("dog dogs", dog),
        *((text, all_of(dog, cat)) for text in ["dog cat", "dog AND cat", "dog, cat", "dog,cat"]),
        ("dog\u00a0cat\n", all_of(dog, cat)),
        ("dog\u3000cat", all_of(dog, cat)),
        ("dog hot OR cat", any_of(all_of(dog, Tag("hot")), cat)),
        ("sky (dog OR cat)", all_of(sky, any_of(dog, cat))),
        ("sky -dog cat", all_of(sky, Not(dog), cat)),
        ("sky -(dog OR cat)", all_of(sky, Not(any_of(dog, cat)))),
        ("hot dogs cat", all_of(Tag("hot dog"), cat)),
        *((text, dog) for text in ["a dog", "The dogs", "some dogs", "dog."]),
        ("the", any_of()),
        ("a dog the cat", all_of(dog, cat)),
        ("sky dog", Fallback(all_of(sky, dog), Photos({60: 0.75}))),
        ("sky rex dog", all_of(Fallback(all_of(sky, dog), Photos({60: 0.75})), Tag("rex"))),
        *((text, all_of(sky, dog)) for text in ["sky, dog", "sky AND dog", "the sky and a dog"]),
        ("ocean", any_of(Tag("sea"), Tag("ocean"))),
        ("hot AND dog", all_of(Tag("hot"), dog)),
        *((f"-{text}", Not(Tag("hot dog"))) for text in ['"hot dog"', "“hot dog”", "„hot dog“"]),
        ("party (2019) OR -5°", any_of(Tag("party (2019)"), Tag("-5°"))),
        *((text, all_of(dog, cat)) for text in ["dog and cat", "a dog with a cat", "dog & cat"]),
        *((text, any_of(dog, cat)) for text in ["dog or cat", '"dog" or cat', "(dog) Or (cat)"]),
        *(
            (f"dog {negation} cat", all_of(dog, Not(cat)))
            for negation in ["NOT", "AND NOT", "not", "but not", "without a", "with no"]
        ),
        *((text, Not(dog)) for text in ["NOT dog", "not dog", 'not "dog"', "NOT(dog)"]),
        ('the "cat" with a "hot dog"', all_of(cat, Tag("hot dog"))),
        ("cat NOT hot dog", all_of(cat, Not(Tag("hot dog")))),
        ("dog or cat not sky", all_of(any_of(dog, cat), Not(sky))),
        ("(dog or cat) sky", all_of(any_of(dog, cat), sky)),
        ("batch:1 or batch:2", any_of(Batch(1), Batch(2))),
        ("tag:Dogs -tag:wombat", all_of(dog, Not(any_of()))),
        ("is:missing rating:5", all_of(Missing(), Rating(5, 5))),
        ("rating:3.. OR rating:..2", any_of(Rating(3, 5), Rating(1, 2))),
        ("rating:0 OR rating:rejected", any_of(Rating(0, 0), Rating(-1, -1))),
        ('12" dog', all_of(Tag('12"'), dog)),
        ("OR", Tag("or")),
        ('Owner:"Ann Lee" batch:7 is:Untagged', all_of(Owner("Ann Lee"), Batch(7), Untagged())),
        ("similar:7", Photos({8: 0.8})),
        ("taken:2019", Taken(datetime(2019, 1, 1), datetime(2020, 1, 1))),
        ("taken:2020/2/29", Taken(datetime(2020, 2, 29), datetime(2020, 3, 1))),
        ("taken:2019-07..2019-12", Taken(datetime(2019, 7, 1), datetime(2020, 1, 1))),
        ("taken:..2019", Taken(None, datetime(2020, 1, 1))),
        ("taken:2019..", Taken(datetime(2019, 1, 1), None)),
        ("taken:9999", Taken(datetime(9999, 1, 1), None)),
    ],
)
def test_reading(text, query):
    assert resolve(text, LIBRARY, facts=False).query == query


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("dog cat", ()),
        ("a dog on a sofa", ("a dog on a sofa",)),
        ('dog "on a sofa" -blurry', ("on a sofa", "blurry")),
        ("note: to self at 12:30", ("note: to self at 12:30",)),
        ('"note:to self"', ("note:to self",)),
        ('"dog and cat" OR "dog NOT cat"', ("dog and cat", "dog NOT cat")),
        ("wombat or cat", ("wombat",)),
        ("no parking sign", ("no parking sign",)),
        ("a tall man sits down on a bench or chair", ("a tall man sits down on a bench or chair",)),
        ("a wombat in 2019 on a sofa", ("a wombat on a sofa",)),
    ],
)
def test_words_that_are_not_all_tags_go_to_the_model_together(text, phrases):
    assert resolve(text, LIBRARY).free_text == phrases


def test_the_model_reads_a_short_phrase_in_the_singular():
    assert resolve("Red wombats", LIBRARY).query == resolve("red wombat", LIBRARY).query


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ('dog ▸"hot cat', "quotation mark is never closed"),
        ('dog ▸" "', "quotation marks are empty"),
        ("dog ▸(cat (sky)", "bracket is never closed"),
        ("(dog) cat▸)", "bracket was never opened"),
        ("dog ▸()", "brackets are empty"),
        ("dog ▸OR", "OR needs something after it"),
        ("(dog ▸AND) cat", "AND needs something after it"),
        ("dog (▸OR cat)", "OR needs something before it"),
        ("dog ▸owner: ann", "owner: needs a value"),
        ('dog owner:▸"ann', "quotation mark is never closed"),
        ("batch:▸x", "not the number of a batch"),
        ("similar:▸" + "9" * 19, "not the number of a photo"),
        ("is:▸tagged", "Write is:untagged or is:missing"),
        ("dog ▸NOT", "NOT needs something after it"),
        ("dog ▸ratng:5", "ratng: is not a field. Try rating: instead"),
        ("▸City:Lisbon", "Try place: instead"),
        ('▸zzz:"a b"', "The fields are tag, title"),
        ("rating:▸6", "not a rating. Write 5, 3"),
        ("rating:▸4..2", "ends before it starts"),
        ("title:▸?", "no word to search for"),
        ("taken:▸14.07.2019", "is not a date. Write 2019"),
        ("taken:2019..▸2021-02-29", "does not exist"),
        ("taken:▸2021..2019", "ends before it starts"),
        ("dog ▸\x00", "not a character"),
        ("caf▸\udce9", "not a character"),
    ],
    ids=ascii,
)
def test_a_message_points_at_the_fault(marked, message):
    with pytest.raises(QueryError, match=message) as raised:
        resolve(marked.replace("▸", ""), LIBRARY)
    assert raised.value.position == marked.index("▸")


@pytest.mark.parametrize(
    ("limit", "make"),
    [
        (MAX_LENGTH, lambda n: "x" * n),
        (MAX_TERMS, lambda n: "dog " * n),
        (MAX_DEPTH, lambda n: "-(" * n + "dog" + ")" * n),
        (MAX_MODEL_TERMS, lambda n: " OR ".join(f"phrase{i}" for i in range(n))),
    ],
)
def test_each_limit_is_reached_and_then_stated(limit, make):
    resolve(make(limit), LIBRARY)
    with pytest.raises(QueryError, match=f" {limit:,} "):
        resolve(make(limit + 1), LIBRARY)


def test_needless_brackets_do_not_count_as_depth():
    assert resolve("(" * 498 + "dog" + ")" * 498, LIBRARY, facts=False).query == dog


def test_only_the_best_of_a_models_photos_are_kept():
    lookups = Lookups([])
    lookups.text_matches = lambda *_: {id: id / 10**6 for id in range(MAX_MODEL_PHOTOS + 5)}
    assert min(resolve("sofa", lookups).query.confidences) == 5


@settings(max_examples=400, deadline=None)
@given(queries_as_typed | st.text())
def test_any_text_gives_a_query_or_a_place_in_the_text(text):
    try:
        resolve(text, LIBRARY)
    except QueryError as error:
        assert 0 <= error.position < len(text)


@settings(max_examples=150, deadline=None)
@given(queries_as_typed.map(str.split).map(" ".join).filter(str.isprintable).filter(normal_form))
def test_a_quoted_name_stays_one_term(name):
    key = normal_form(name)
    query = resolve(
        f"batch:1 -{quote(name)} owner:{quote(name)}", Lookups([key]), facts=False
    ).query
    assert query == all_of(Batch(1), Not(Tag(key)), Owner(name))
