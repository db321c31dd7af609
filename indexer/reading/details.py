"""One record of a photo's titles, captions, place, rating and camera, from all that a file says."""

import re
from collections.abc import Iterable, Sequence
from numbers import Real

from indexer.names import MAX_NAME_LENGTH
from indexer.reading.keywords import clean
from indexer.reading.records import MAX_TEXT_LENGTH, Details

MAX_TEXTS = 20

# What cameras, phones and editors write where a person wrote nothing.
_DEFAULT_TEXT = re.compile(
    r"""(?-i:[A-Z ]{2,20})\ digital\ (still\ )?camera | digital\ (still\ ?)?(camera|image)
    | sony\ dsc
    | samsung(\ csc|\ camera\ pictures)? | <[^<>]*(samsung|kenox|digimax|vluu)[^<>]*>
    | (\w:)?\\?dcim[\\/]\S* | exif_?jpeg\w* | default | untitled(-\d+)? | screenshot | [-_.?*\ ]*
    | my\ beautiful\ picture | binary\ comment | user\ comments? | ascii | applemark | picasa
    | lead\ technologies.* | created\ with\ (the\ )?gimp | processed\ with\ (vsco|moldiv).*
    | acd\ systems\ digital\ imaging | (oplus|oppo)_\d+ | (img|dsc[fn]?|_dsc|_mg|pict|p)_?\d{4,}
    | (?-i: bty|cof|dav|edf|fbt|mde|nor|oznor\w*|ozedf|ptr|rbt|rhdr|rpt|sdr\w*|hdrpl|smart|btr|btf)
    | \S+\.(jpe?g|heic|png|tiff?|dng)
    # Settings, as a list of pairs or as JSON.
    | \{.* | (\s?[\w.-]+\s?[:=](?=[^;]*\d)[^;:=]*;){3}.* | ([\w.-]+[:=]-?\d[^\s,:=]*[,\s]\s?){3}.*
    | maker:\w,date:.*""",
    re.VERBOSE | re.IGNORECASE,
)


def unite(said: Sequence[Details]) -> Details:
    """The most trusted comes first. All texts count, and of any other detail the first."""
    device = next((each.camera for each in said if each.camera), None)
    titles = _texts((text for each in said for text in each.titles), known=[device or ""])
    captions = (text for each in said for text in each.captions)
    places = (clean(name[:MAX_NAME_LENGTH]) for each in said for name in each.places)
    return Details(
        titles=titles,
        captions=_texts(captions, known=[device or "", *titles]),
        places=tuple(dict.fromkeys(filter(None, places)))[:MAX_TEXTS],
        position=next((each.position for each in said if each.position), None),
        # A sidecar's 0 takes the stars away.
        rating=next((each.rating for each in said if each.rating is not None), None) or None,
        camera=device,
    )


def decode(data: bytes) -> str:
    import ftfy  # slow to load, and looking through a folder does not need it

    # A marker that declares UTF-8 is often missing and sometimes wrong, so it is not asked.
    return data.decode() if data.isascii() else ftfy.fix_encoding(ftfy.guess_bytes(data)[0])


def camera(make: str, model: str) -> str | None:
    """The maker's name once, and without the words of its legal form."""
    make, model = (clean(each[:MAX_NAME_LENGTH]) for each in (make, model))
    brand = re.sub(
        r"(?i),? (corp|co\b|company|imaging|optical|inc\b|camera ag|techwin).*", "", make
    )
    if set(brand.casefold().split()) & set(model.casefold().split()):
        return model
    return f"{brand} {model}".strip() or None


def stars(value: object) -> int | None:
    number = _number(value)
    return round(number) if number is not None and -1 <= number <= 5 else None


def degrees(parts: object, direction: object) -> float | None:
    """From degrees, minutes and seconds, of which the later ones may be left out."""
    numbers = list(map(_number, parts if isinstance(parts, tuple | list) else [parts]))[:3]
    if not numbers or numbers[0] is None:
        return None
    angle = sum((number or 0) / 60**place for place, number in enumerate(numbers))
    return -abs(angle) if str(direction).upper().startswith(("S", "W")) else angle


def position(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    """A receiver without a fix writes zeros."""
    if latitude is None or longitude is None or not (latitude or longitude):
        return None
    on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    return (round(latitude, 6), round(longitude, 6)) if on_earth else None


def _number(value: object) -> float | None:
    try:
        number = float(value) if isinstance(value, str | Real) else None
    except (ValueError, ZeroDivisionError):
        return None
    return number if number == number else None


def _texts(given: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    """Tools repeat a text in each kind of block, and clip it where that has less room."""
    kept: list[str] = []
    for text in given:
        text = clean(text[:MAX_TEXT_LENGTH])
        repeated = any(each.casefold().startswith(text.casefold()) for each in kept)
        if not (repeated or any(map(text.__eq__, known)) or _DEFAULT_TEXT.fullmatch(text)):
            kept.append(text)
        if len(kept) == MAX_TEXTS:
            break
    return tuple(kept)
