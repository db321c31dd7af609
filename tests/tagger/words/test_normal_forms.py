import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagger.words.normal_forms import base_form, in_dictionary, is_content, normal_form, unaccented

PLURALS = """dogs:dog berries:berry leaves:leaf children:child beaches:beach boxes:box buses:bus
    houses:house dresses:dress movies:movie ties:tie photos:photo tomatoes:tomato shoes:shoe
    cameras:camera lenses:lens waves:wave women:woman skies:sky skis:ski cafés:café""".split()


@pytest.mark.parametrize("pair", PLURALS)
def test_plurals_fold_also_at_the_end_of_a_phrase(pair):
    plural, singular = pair.split(":")
    assert normal_form(plural) == normal_form(singular) == singular
    assert normal_form(f"Kids and {plural}") == f"kids and {singular}"


@pytest.mark.parametrize(
    "key",
    """glasses glass shorts news paris texas james williams andreas carlos building cactus año
    2019 1980s ac/dc c++ a,b 猫 s ½ ™ 👨‍👩‍👧 paul's gps""".split(),
)
def test_other_words_stay_whole(key):
    assert normal_form(key.upper()) == key


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("Cafe\u0301", "café"),
        ("  New\u00a0\tYork ", "new york"),
        ("ＤＯＧＳ", "dog"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("Straße", "strasse"),
        ("İzmir", "izmir"),
        ("❤\ufe0f", "❤"),
        ("St Paul’s", "st paul's"),
        ("T-Shirts", "t-shirt"),
        ("\ufeff\u200b\x00", ""),
    ],
)
def test_spellings_of_one_tag_meet(typed, key):
    assert normal_form(typed) == key


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text() | st.text("aeiosuchmnxİ\u0301\u0307\u0345\ufe0fﬁß -"))
def test_a_key_is_its_own_key(text):
    key = normal_form(text)
    assert normal_form(key) == key


@pytest.mark.parametrize(
    ("key", "bare"),
    [("café", "cafe"), ("łódź", "lodz"), ("việt", "viet"), ("αθήνα", "αθηνα"), ("ёлка", "елка")]
    + [(word, word) for word in ["がっこう", "कुत्ता", "чай", "한국", "น้ำ", "1\u20e3"]],
)
def test_accents_go_and_letters_stay(key, bare):
    assert unaccented(key) == bare


def test_the_dictionary_filter_and_base_forms():
    assert all(map(in_dictionary, ["dog", "ice cream", "paris"]))
    assert not any(map(in_dictionary, ["abigfave", "2019", "dog xqz", ""]))
    assert [base_form(key) for key in ["running", "glasses", "xqz"]] == ["run", "glasses", "xqz"]


@pytest.mark.parametrize(
    "tag",
    """Nikon|Canon EOS 5D|nikond80|50mm|EF 24-70mm f/2.8|f/1.8|ISO 400|D7000|400D|iPhone 12|
    geo:lat=51.2|IMG_0042|flickrdiamond|goldstaraward|abigfave|supershot|25faves|Lightroom|
    Holga|naturesfinest|searchthebest|project365|365 days|i500""".split("|"),
)
def test_equipment_awards_and_machine_tags_are_no_content(tag):
    assert not is_content(normal_form(tag))


@pytest.mark.parametrize(
    "tag",
    """dog|2019|Oma|camera|cannon|Canonbury|Mount Olympus|Mount Fuji|award|award ceremony|winner|
    explorer|3D|F1|route 66|screenshot|masterpiece|Lisbon|猫|365|equality|
    inequality|air quality|best man|I95""".split("|"),
)
def test_everything_else_is_content(tag):
    assert is_content(normal_form(tag))


def test_keys_need_no_heavy_import():
    code = (
        "import sys; from tagger.words.normal_forms import normal_form; normal_form('Dogs');"
        "assert not {'numpy', 'simplemma'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
