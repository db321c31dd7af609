"""Names without their case and accents, for autocomplete and `owner:`."""

from tagger.words.normal_forms import normal_form, unaccented


def fold(name: str) -> str:
    # The bar keeps the last word from being read as a plural: "men" may be the start of "menu".
    return unaccented(normal_form(name + "|"))[:-1]


def fold_whole(name: str) -> str:
    """The folded key of `name` as a finished word, so that "dogs" still suggests "dog"."""
    return fold(normal_form(name))
