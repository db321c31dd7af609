"""What a manifest's rows say."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from indexer.errors import Refused
from indexer.names import owner_name
from indexer.reading.keywords import clean, within_limits
from indexer.reading.manifests import cells, columns
from indexer.reading.manifests.records import Row
from indexer.reading.manifests.spelled_dates import day_comes_first, read_date
from indexer.reading.records import MAX_TEXT_LENGTH, Keyword, Listing, Notice, Problem

Fields = dict[str, list[Any]]

_owner = lru_cache(maxsize=256)(owner_name)
_YES = {"true", "yes", "y", "x", "1"}
_NO = {"false", "no", "n", "0"}


def to_listings(
    manifest: Path, rows: Iterable[Row | Problem | Notice]
) -> Iterator[tuple[str, Listing] | Problem | Notice]:
    """Each good row's path, which may be blank, and its listing."""
    read, names = [], dict[str, None]()
    for row in rows:
        if not isinstance(row, Row):
            yield row
            continue
        names |= dict.fromkeys(row.values)
        fields = _fields(row.values)
        try:
            listing, warnings = _listing(manifest, row.line, fields)
            read.append((_text(fields, "path"), _text(fields, "taken"), listing))
        except (ValueError, Refused) as error:
            yield Problem(manifest, f"line {row.line}: {error}")
        else:
            yield from (Notice(manifest, f"line {row.line}: {each}") for each in warnings)
    yield from _unread_columns(manifest, tuple(names))
    yield from _dated(manifest, read)


def _fields(values: dict[str, Any]) -> Fields:
    in_order = list(values.values())
    places = columns.assign(tuple(values))
    return {field: [in_order[at] for at in places[field]] for field in places}


def _listing(manifest: Path, line: int, fields: Fields) -> tuple[Listing, list[str]]:
    keywords, warnings = within_limits(_keywords(fields, "tags"))
    removed, dropped, shared = _names(fields, "removed"), _names(fields, "dropped"), _shared(fields)
    typed = _text(fields, "owner").strip()
    owner = _owner(typed) if typed else None
    said = keywords, removed, shared, dropped
    title, caption, id = (_optional(fields, field) for field in ("title", "caption", "id"))
    title, caption = (text and clean(text[:MAX_TEXT_LENGTH]) for text in (title, caption))
    return Listing(manifest, line, owner, None, *said, title, caption, id), warnings


def _optional(fields: Fields, field: str) -> str | None:
    """A manifest that was made for something else may use the name for what is no text."""
    value = fields[field][0] if field in fields else None
    return (value.strip() or None) if isinstance(value, str) else None


def _names(fields: Fields, field: str) -> tuple[str, ...]:
    if field not in fields:
        return ()
    return tuple(keyword.name for keyword in within_limits(_keywords(fields, field))[0])


def _text(fields: Fields, field: str) -> str:
    value = fields[field][0] if field in fields else None
    if value is not None and not isinstance(value, str):
        raise ValueError(f"“{field}” must be text")
    return value or ""


def _shared(fields: Fields) -> bool | None:
    value = fields.get("shared", [None])[0]
    if value is None or not (answer := str(value).strip().lower()):
        return None
    if answer not in _YES and answer not in _NO:
        raise ValueError("“shared” must be true or false")
    return answer in _YES


def _keywords(fields: Fields, field: str) -> list[Keyword]:
    found = []
    for value in fields.get(field, ()):
        if isinstance(value, str):
            value = cells.split(value, cells.separator_of([value]))
        if not isinstance(value, list | None):
            raise ValueError(f"“{field}” must be a list of names")
        found += [keyword for item in value or () if (keyword := _keyword(item, field))]
    return found


def _keyword(item: object, field: str) -> Keyword | None:
    match item:
        case str():
            return _named(item)
        case None:
            return None
        # An export lists the machine's tags too, and a library must not learn from those.
        case {"source": source} if str(source).strip().lower() != "owner":
            return None
        case {"name": str(name), "parents": list(parents)}:
            levels = (clean(parent) for parent in parents if isinstance(parent, str))
            return Keyword(clean(name), tuple(filter(None, levels))) if clean(name) else None
        case {"name": str(name)}:
            return _named(name)
    raise ValueError(f"“{field}” must be a list of names")


@lru_cache(maxsize=4096)
def _named(text: str) -> Keyword | None:
    return Keyword(name) if (name := clean(text)) else None


def _unread_columns(manifest: Path, names: tuple[str, ...]) -> Iterator[Notice]:
    """An unknown column deserves a word if it may be a missing one under another name."""
    missing = [field for field in ("owner", "taken", "tags") if field not in columns.assign(names)]
    if missing and (unknown := columns.unknown(names)):
        listed = ", ".join(f"“{name[:40]}”" for name in unknown[:10])
        yield Notice(manifest, f"ignored {listed}, and found no {' or '.join(missing)}")


def _dated(
    manifest: Path, read: list[tuple[str, str, Listing]]
) -> Iterator[tuple[str, Listing] | Notice]:
    """A bad date costs only the date. One notice stands for all, which mostly share a cause."""
    day_first = day_comes_first(taken for _, taken, _ in read)
    faults = []
    for path, taken, listing in read:
        try:
            if date := taken and read_date(taken, day_first):
                listing = replace(listing, taken=date.start, precision=date.precision)
        except ValueError as error:
            faults.append(f"line {listing.line}: {error}")
        yield path, listing
    if faults:
        left = "This date was" if len(faults) == 1 else f"{len(faults):,} dates were"
        yield Notice(manifest, f"{faults[0]}. {left} left out")
