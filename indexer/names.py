"""Checks the tags and owners' names that people type."""

import unicodedata
from collections.abc import Iterable

from indexer.errors import Refused
from tagger.words.normal_forms import normal_form

MAX_NAME_LENGTH = 200
MAX_TAGS_A_PHOTO = 200


def tag_names(typed: Iterable[str]) -> dict[str, str]:
    """{key: name}, leaving out blanks and repeats."""
    names: dict[str, str] = {}
    for text in typed:
        if key := normal_form(name := _clean(text, "A tag")):
            names.setdefault(key, name)
    if len(names) > MAX_TAGS_A_PHOTO:
        raise Refused(f"A photo can have {MAX_TAGS_A_PHOTO} tags at most.")
    return names


def one_tag(typed: str) -> tuple[str, str]:
    """Its key and its name."""
    if names := tag_names([typed]):
        return names.popitem()
    raise Refused("A tag cannot be blank.")


def owner_name(typed: str) -> str:
    if name := _clean(typed, "An owner's name"):
        return name
    raise Refused("An owner's name cannot be blank.")


def name_key(name: str) -> str:
    """Two owners' or users' names are the same if their keys are. Accents count."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _clean(text: str, what: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > MAX_NAME_LENGTH:
        raise Refused(f"{what} can be {MAX_NAME_LENGTH} characters long at most.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise Refused(f"{what} cannot hold control characters: {name!a}")
    return name
