"""An owner's list and choices hold for the photos that were tagged before them."""

import io

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.searching import Searcher
from indexer.access.wording import OwnName, Wording
from indexer.errors import NotFound, Refused
from indexer.operations.exporting import export
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, typed, upload

LIST = "Natur\n\tTiere\n\t\tHund\n\t\t\t{dog}\n\t\tPferd\n\t\t\t{Gaul}\n"


def import_list(wording, text=LIST):
    return wording.import_list(io.BytesIO(text.encode()), "list.txt")


def guessed(library, id, viewer=None):
    tags = Browser(library, viewer).photo(id).tags
    return {tag.name for tag in tags if tag.source != "owner"}


def with_a_guess(library, owner=None):
    """The photo dog3.jpg, on which "dog" and "Rex" are guessed from three that look alike."""
    for take in range(3):
        upload(library, owner, "dog", take, tags=["dog", "Rex"])
    id = upload(library, owner, "dog", 3)
    for scene in ("forest", "street", "beach"):
        upload(library, owner, scene)
    finish_work(library)
    assert guessed(library, id) == {"dog", "Rex"}
    return id


def test_a_word_that_is_ruled_out_goes_at_once_and_returns_when_allowed(either_library):
    library = either_library
    id, wording = with_a_guess(library), Wording(library, None)
    assert wording.never_guess("Dogs").never == ["Dogs"]
    assert guessed(library, id) == {"Rex"}
    later = upload(library, None, "dog", 4)
    Editor(library, None).tag([upload(library, None, "dog", 5)], add=["dog"])
    finish_work(library)
    assert guessed(library, id) == guessed(library, later) == {"Rex"}
    assert found(library, "tag:dog", possible=True) == [f"dog{n}.jpg" for n in (0, 1, 2, 5)]
    wording.guess_again("dog")
    finish_work(library)
    assert guessed(library, id) == {"dog", "Rex"}


def test_only_the_words_of_the_list_are_guessed(library):
    id, wording = with_a_guess(library), Wording(library, None)
    with pytest.raises(Refused, match="Import a keyword list first"):
        wording.guess_only_listed(True)
    own = import_list(wording)
    assert (own.keywords, own.guessable, own.names) == (4, 1, [OwnName("dog", "Hund")])
    wording.guess_only_listed(True)
    assert guessed(library, id) == {"Hund"}
    finish_work(library)
    assert guessed(library, id) == {"Hund"}
    assert typed(library, 1) == ["Rex", "dog"]
    assert not wording.forget_list().only_listed
    finish_work(library)
    assert guessed(library, id) == {"dog", "Rex"}


def test_a_built_in_word_goes_by_its_owners_name(library):
    id, searcher = with_a_guess(library), Searcher(library, None)
    dogs = found(library, "tag:dog", possible=True)
    Wording(library, None).call("dog", "Hund")
    for _ in ("at once", "when it has been ranked again"):
        assert (typed(library, 1), guessed(library, id)) == (["Hund", "Rex"], {"Hund", "Rex"})
        assert "dog3.jpg" in dogs
        assert found(library, "Hund", possible=True) == dogs
        assert found(library, "tag:dog", possible=True) == dogs
        assert [each.name for each in searcher.complete("hu")] == ["Hund"]
        assert sorted(each.name for each in searcher.leading(9)) == ["Hund", "Rex"]
        rows = [row for photo in export(library) for row in photo.rows()]
        assert {tag["name"] for row in rows for tag in row["tags"]} == {"Hund", "Rex"}
        finish_work(library)


def test_a_rejection_of_the_own_name_holds_for_the_word_even_without_that_name(library):
    id, wording = with_a_guess(library), Wording(library, None)
    import_list(wording)
    Editor(library, None).tag([id], remove=["Hund"])
    finish_work(library)
    assert guessed(library, id) == {"Rex"}
    assert Browser(library, None).photo(id).removed == ["Hund"]
    wording.uncall("Hund")
    finish_work(library)
    assert guessed(library, id) == {"Rex"}


def test_choices_are_their_owners_alone(library):
    hers, his = with_a_guess(library, "ana"), with_a_guess(library, "ben")
    Editor(library, "ana").share_photos([hers], True)
    Wording(library, "Ana").call("dog", "Wauwau")
    Wording(library, "ana").never_guess("Rex")
    finish_work(library)
    assert guessed(library, hers, "ana") == {"Wauwau"}
    assert guessed(library, hers, "ben") == {"dog"}
    assert guessed(library, his, "ben") == {"dog", "Rex"}
    assert Searcher(library, "ben").complete("wau") == []
    assert Wording(library, "ben").show().names == []


def test_the_list_gives_a_word_its_place_and_its_synonyms(library):
    early = upload(library, None, "horse", 0, tags=["Pferd"])
    import_list(Wording(library, None))
    late = upload(library, None, "horse", 1, tags=["pferd"])
    assert typed(library, late) == ["Natur", "Pferd", "Tiere"]
    assert found(library, "Gaul") == ["horse0.jpg", "horse1.jpg"]
    places = {photo.tagged.photo.id: photo.keywords[0].parents for photo in export(library)}
    assert places == {early: ("Natur", "Tiere"), late: ("Natur", "Tiere")}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Dackel\n\t{dog}\nPudel\n\t{dog}\n", {}),
        ("dog\nHund\n\t{dog}\n", {}),
        ("puppy\n\t{dog}\n", {}),
        ("Hund\n\t{dog}\n\t{puppy}\n", {"dog": "Hund"}),
        ("Mieze\n\t{cat}\nKatze\n\t{kitten}\n", {}),
    ],
)
def test_only_a_synonym_that_leaves_no_doubt_names_a_built_in_word(library, text, names):
    wording = Wording(library, None)
    wording.call("cat", "Katze")
    own = import_list(wording, text)
    assert {each.word: each.name for each in own.names} == {"cat": "Katze", **names}


def test_what_cannot_be_chosen_is_refused_and_changes_nothing(library):
    wording = Wording(library, None)
    before = import_list(wording)
    with pytest.raises(Refused, match="Oma is not a built-in word"):
        wording.call("Oma", "Granny")
    with pytest.raises(Refused, match="Hund is already your name for dog"):
        wording.call("cat", "Hund")
    with pytest.raises(Refused, match="line 2"):
        import_list(wording, "a\n\t\tb")
    with pytest.raises(NotFound):
        wording.guess_again("cat")
    assert wording.show() == before
