"""One list of keywords from the many that a file holds."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from indexer.names import MAX_NAME_LENGTH
from indexer.reading.records import Keyword

MAX_KEYWORDS = 2000
MAX_LEVELS = 32

# The machine's tags are written below this keyword. It survives a trip through other tools,
# which a property of our own would not.
MACHINE_ROOT = "Tagrank suggestions"

Levels = tuple[str, ...]

_INTERNAL_ROOTS = {MACHINE_ROOT.casefold(), "darktable", "_digikam_internal_tags_"}
_UNNAMED_FACES = {("People", name) for name in ("Unknown", "Unconfirmed", "Ignored")}
_MACHINE_TAG = re.compile(r"(?:camera|exif|flickr\w*|foursquare|geo|uploaded|vision):\w+=")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", text)).split())


def reconcile(flat: Iterable[str], paths: Mapping[str, Sequence[str]]) -> list[Keyword]:
    """The owner's keywords in one file, from its plain names and its paths by separator.

    Tools repeat a hierarchy's levels as plain names, those of their internal tags too.
    """
    names = [name for name in map(clean, flat) if name]
    hierarchy = split_paths(names, paths)
    echoes = {spelling for levels in hierarchy.values() for spelling in _spellings(levels)}
    internal = [levels for levels in hierarchy.values() if is_internal(levels)]
    internal += [levels for name in names if is_internal(levels := tuple(re.split("[|/]", name)))]
    echoes |= {each for levels in internal for each in (*levels, *_spellings(levels))}
    echoes = {echo.casefold() for echo in echoes}
    roots = {levels[:1] for levels in internal if levels not in _UNNAMED_FACES}

    kept = [levels for levels in hierarchy.values() if not is_internal(levels)]
    kept = [levels for levels in kept if levels not in roots]
    kept += [(name,) for name in names if name.casefold() not in echoes]
    return [Keyword(each[-1], each[:-1]) for each in kept if not _MACHINE_TAG.match(each[-1])]


def split_paths(
    names: Iterable[str], paths: Mapping[str, Sequence[str]]
) -> dict[tuple[str, str], Levels]:
    """The levels of each (separator, path).

    A separator is part of a name, as in "AC/DC", where another list has that name whole.
    """
    in_slashed = {clean(level) for path in paths["/"] for level in (path, *path.split("/"))}
    piped = {("|", path): _split(path, "|", in_slashed) for path in paths["|"]}
    whole = set(names) - {"/".join(levels) for levels in piped.values() if len(levels) > 1}
    whole.update(*piped.values())
    slashed = {("/", path): _split(path, "/", whole) for path in paths["/"]}
    return {path: levels for path, levels in (piped | slashed).items() if levels}


def typed_levels(text: str) -> Levels:
    """A tag as it is typed: "Nature|Sky|Rainbow" has three levels, as in Lightroom."""
    return _split(text, "|", ()) or (text,)


def is_internal(levels: Levels) -> bool:
    root, *below = re.split("[|/]", "|".join(levels))
    return bool(below) and (root.casefold() in _INTERNAL_ROOTS or levels in _UNNAMED_FACES)


def unite(keywords: Iterable[Keyword]) -> list[Keyword]:
    """Each keyword once, in its first spelling, and with its parents if any list gave them."""
    first: dict[Levels, Keyword] = {}
    for keyword in keywords:
        first.setdefault(tuple(map(str.casefold, (keyword.name, *keyword.parents))), keyword)
    placed = {key[:1] for key in first if len(key) > 1}
    return [keyword for key, keyword in first.items() if key not in placed]


def within_limits(keywords: Sequence[Keyword]) -> tuple[tuple[Keyword, ...], list[str]]:
    """The keywords that a library can hold, and warnings about the others."""
    kept, warnings = [], []
    for keyword in keywords[:MAX_KEYWORDS]:
        if len(keyword.name) > MAX_NAME_LENGTH:
            warnings.append(
                f"the keyword “{keyword.name[:40]}…” was left out: "
                f"it is longer than {MAX_NAME_LENGTH} characters"
            )
        elif keyword.parents:
            parents = [parent for parent in keyword.parents if len(parent) <= MAX_NAME_LENGTH]
            kept.append(Keyword(keyword.name, tuple(parents[-MAX_LEVELS:])))
        else:
            kept.append(keyword)
    if len(keywords) > MAX_KEYWORDS:
        warnings.append(f"only the first {MAX_KEYWORDS:,} of {len(keywords):,} keywords were read")
    return tuple(kept), warnings


def _spellings(levels: Levels) -> list[str]:
    return ["|".join(levels), "/".join(levels)]


def _split(path: str, separator: str, whole: Collection[str]) -> Levels:
    pieces, levels = path.split(separator, MAX_LEVELS), []
    while pieces:
        runs = range(len(pieces), 1, -1)
        taken = next((n for n in runs if clean(separator.join(pieces[:n])) in whole), 1)
        levels.append(clean(separator.join(pieces[:taken])))
        del pieces[:taken]
    return tuple(level for level in levels if level)
