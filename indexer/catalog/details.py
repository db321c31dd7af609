"""What a photo's files and manifests say besides keywords and the date, united."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, select

from indexer.catalog.failures import printable
from indexer.catalog.sql import AnyRow, Lookup
from indexer.catalog.tables import photos, sources
from indexer.reading.records import Details, Precision

T = TypeVar("T")


class PhotoDetails(NamedTuple):
    """Of several titles or captions, the first is the one to show."""

    titles: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # as typed into a file
    rating: int | None = None
    camera: str | None = None
    precision: Precision | None = None
    # The rest is for the owner alone.
    position: tuple[float, float] | None = None
    nearby: tuple[str, ...] = ()  # the names of the position
    folders: tuple[str, ...] = ()  # below the one that was added
    file_names: tuple[str, ...] = ()  # the photo's own name comes first
    alternates: tuple[Path, ...] = ()  # its RAW file, or the original of an edit

    def for_others(self) -> "PhotoDetails":
        return self._replace(
            position=None, nearby=(), folders=(), file_names=self.file_names[:1], alternates=()
        )


_columns = select(
    *photos.c["id", "name", "taken"],
    (sources.c.path == photos.c.path).label("is_shown"),
    sources.c.taken.label("date"),
    *sources.c["path", "manifest", "signature", "details", "root", "alternate"],
)
_of_photos = Lookup(
    _columns.outerjoin_from(photos, sources).order_by(sources.c.location), photos.c.id
)


def load(connection: Connection, ids: Iterable[int]) -> dict[int, PhotoDetails]:
    rows = defaultdict(list)
    for row in _of_photos(connection, ids):
        rows[row.id].append(row)
    return {id: _unite(rows[id]) for id in rows}


def _unite(rows: Sequence[AnyRow]) -> PhotoDetails:
    """A manifest's word comes first, then that of the file that is shown."""
    photo = rows[0]
    # A place that a file has moved away from has no signature.
    rows = [row for row in rows if row.signature or row.is_shown or _is_upload(row)]
    rows.sort(key=lambda row: (not row.manifest, not row.is_shown))
    said = [Details.from_json(row.details or {}) for row in rows]
    dated = (each for each, row in zip(said, rows, strict=True) if row.date == photo.taken)
    located = next((each for each in said if each.position), Details())
    files = [row for row in rows if row.path.is_absolute()]
    names = [printable(row.path.name) for row in files if not row.is_shown]
    folders = (row.path.parent.relative_to(row.root).parts for row in files if row.root)
    return PhotoDetails(
        titles=_distinct(text for each in said for text in each.titles),
        captions=_distinct(text for each in said for text in each.captions),
        places=_distinct(name for each in said for name in each.places),
        rating=next((each.rating for each in said if each.rating), None),
        camera=next((each.camera for each in said if each.camera), None),
        precision=next((each.precision for each in dated if each.precision), None),
        position=located.position,
        nearby=located.nearby,
        folders=_distinct(printable(name) for each in folders for name in each),
        file_names=_distinct([photo.name, *names]),
        alternates=tuple(sorted({row.path for row in files if row.alternate})),
    )


def _is_upload(row: AnyRow) -> bool:
    return row.path is not None and not row.path.is_absolute()


def _distinct(values: Iterable[T | None]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(value for value in values if value))
