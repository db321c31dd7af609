"""When two tags are the same tag, and which tags are worth learning.

Free of NumPy, and of the dictionary until it is needed, so that a search starts quickly.
"""

import re
import unicodedata
from functools import lru_cache

from tagger.words.plurals import singular

# Soft hyphens, zero-width spaces, direction marks and variation selectors. Joiners stay, since
# they shape emoji and Persian words.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff]"
)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
# Ligatures, and wide, narrow and styled letters. NFKC on everything would spell out ™, ½ and ‼.
_LETTER_VARIANTS = re.compile("[\ufb00-\ufdff\ufe70-\uffef\U0001d400-\U0001d7ff]+")
_LAST_WORD = re.compile(r"(?<![^ -])[a-zé]+\Z")
_ACCENTS_ON_LATIN_OR_GREEK = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_UNDECOMPOSABLE = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е"}
)

_MAKERS = """canon nikon nikkor pentax olympus panasonic lumix leica fujifilm ricoh minolta konica
    hasselblad mamiya yashica rolleiflex tamron tokina zeiss zuiko vivitar voigtlander samyang
    powershot coolpix finepix cybershot lensbaby holga lomo kodak agfa ilford""".split()
_NOT_CONTENT = re.compile(
    "|".join([
        # Machine tags, addresses and file names.
        r"^[a-z_]\w*:[\w.-]+=", r"^(https?://|www\.)", r"^(img|dsc[fn]?|pxl)[_ -]?\d+",
        r"\.(jpe?g|png|heic|com|org|net)$", r"^(geotagged|uploaded\b.*)$",
        # Makers, alone or before a model, but not "canonbury" or "mount olympus".
        rf"^({'|'.join(_MAKERS)})($| ?(eos|ef|rebel|digital|powershot|coolpix|dmc|lens)|.*\d)",
        r"^(sony|sigma|fuji|samsung|iphone|gopro|eos|dmc|dsc|ilce)[ -]?[a-z -]{0,8}\d",
        r"^(eos|d?slr|sony|sigma|exif|sooc|(digital ?)?rebel ?xti?|camera ?phone)$",
        # Bodies, focal lengths, apertures and film speeds.
        r"^(d\d{2,4}[sx]?|d\d[hsx]|\d{2,4}d|[15-7]d( ?(mark|mk) ?\w+)?|k\d{2,3}d)$",
        r"\d ?mm($|\b|f\d)", r"^(f/\d[\d.]*|f\d\.\d|iso ?\d+)$",
        # Software.
        r"^(adobe ?)?(photoshop|lightroom|photomatix|picasa|picnik|hipstamatic|instagram|vsco)",
        r"^(gimp|strobist)$",
        # Groups, awards and counts of views. The words are run together, which "award ceremony"
        # and "prize winner" are not.
        r"flickr", r"^(explored?|interestingness\d*)$", r"^[a-z]{4,}(award|winner|excellence)s?$",
        r"^[a-z]*(fave|faved|masterpiece)(?<!^masterpiece)$", r"^\d+\+? ?(fav|view)",
        r"^(top[fv]|fv|save(me)?|delete(me)?|vision|i(?=500))\d+$",
        r"^[a-z]*thebest[a-z]*$", r"^[a-z]{4,}(finest|quality|aplus)$", r"^impressedbeauty$",
        # A photo a day or a week. A number alone may be a house or a bus.
        r"^p(roject)? ?(36[56]|52)$", r"^(36[56]|52) ?(day|week|project)s?$",
        r"^[a-z]*(super|ultimate|awesome|outstanding|perfect|platinum|diamond|golden|aplus)"
        r"[a-z]*(shot|photo|photographer)s?$",
    ])
)  # fmt: skip


@lru_cache(maxsize=1 << 16)
def normal_form(text: str) -> str:
    """The key under which a tag is stored and matched: "Hot  Dogs" gives "hot dog".

    Accents are kept. The key is empty if the text holds nothing visible.
    """
    text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    text = _LETTER_VARIANTS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = unicodedata.normalize("NFD", text).casefold()
    # Folding the Turkish İ leaves a second dot on the i.
    text = re.sub("(?<=i)\u0307+", "", text).replace("’", "'")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return _LAST_WORD.sub(lambda match: singular(match[0]), text)


def unaccented(key: str) -> str:
    """A key as it is typed without accents: "café" gives "cafe".

    Marks in other scripts than Latin and Greek make other letters (й, が, कु), so they stay.
    """
    if key.isascii():
        return key
    letters = unicodedata.normalize("NFD", key.translate(_UNDECOMPOSABLE))
    bare = _ACCENTS_ON_LATIN_OR_GREEK.sub("", letters)
    # Whoever types "piñatas" without the accent gets the key "pinata".
    return normal_form(bare)


def in_dictionary(key: str) -> bool:
    """Whether every word is English: the filter that both papers apply with WordNet."""
    import simplemma

    words = key.replace("-", " ").split()
    return bool(words) and all(w.isalpha() and simplemma.is_known(w, "en") for w in words)


def base_form(key: str) -> str:
    """The dictionary's base form of a one-word key: "running" gives "run".

    It merges more than `normal_form` and changes with the dictionary, so it is never stored.
    """
    import simplemma

    if not key.isalpha() or key.endswith("s") or not in_dictionary(key):
        return key  # A final s that `normal_form` left carries meaning, as in "glasses".
    return normal_form(simplemma.lemmatize(key, "en"))


def is_content(key: str) -> bool:
    """False for what says nothing about the picture: equipment, awards, machine tags."""
    return _NOT_CONTENT.search(key) is None
