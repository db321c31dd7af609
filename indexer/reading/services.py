"""The JSON file that Google Takeout or Flickr exports for each photo."""

import html
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from indexer.reading import details
from indexer.reading.dates import wall_clock
from indexer.reading.records import Details

MAX_JSON_BYTES = 16 * 2**20
_HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def load_record(path: Path) -> dict[str, Any]:
    """Raises OSError, or ValueError with the cause."""
    with path.open("rb") as file:
        data = file.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise ValueError(f"it is larger than {MAX_JSON_BYTES // 2**20} MB")
    try:
        record = json.loads(data, parse_int=str, parse_float=str, strict=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"it is not valid JSON: {error}") from error
    return record if isinstance(record, dict) else {}


def peek(path: Path) -> dict[str, Any]:
    """The record, or an empty one if the file is something else."""
    try:
        return load_record(path) if path.is_file() else {}
    except (OSError, ValueError):
        return {}


class ServiceRecord(NamedTuple):
    names: list[str]  # Flickr's tags, or the people named in Google Photos
    taken: datetime | None
    details: Details
    deleted: bool


def read_service_json(path: Path) -> ServiceRecord:
    record = load_record(path)
    # Takeout's "title" is the file's name. Flickr's title is "name", and its caption is HTML.
    title, caption = (_texts([record], key) for key in ("name", "description"))
    if "date_taken" in record:
        caption = [html.unescape(_HTML_TAG.sub(" ", text)) for text in caption]
    return ServiceRecord(
        names=_texts(record.get("tags"), "tag") + _texts(record.get("people"), "name"),
        taken=wall_clock(record.get("date_taken")) or _local(record.get("photoTakenTime")),
        details=Details(tuple(title), tuple(caption), position=_position(record)),
        deleted=any(record.get(key) in (True, "true") for key in ("trashed", "inTrash")),
    )


def _position(record: dict[str, Any]) -> tuple[float, float] | None:
    for key in ("geoData", "geoDataExif", "geo"):
        places = record.get(key)
        for place in places if isinstance(places, list) else [places]:
            if isinstance(place, dict):
                angles = (_degrees(place.get(name), key) for name in ("latitude", "longitude"))
                if found := details.position(*angles):
                    return found
    return None


def _degrees(value: object, key: str) -> float | None:
    """Flickr counts millionths of a degree."""
    angle = details.degrees(value, None)
    return angle / 1e6 if angle and key == "geo" and "." not in str(value) else angle


def _texts(items: object, key: str) -> list[str]:
    if not isinstance(items, list):
        return []
    found = (each.get(key) for each in items if isinstance(each, dict))
    return [text for text in found if isinstance(text, str)]


def _local(moment: Any) -> datetime | None:
    """Google keeps only the instant. This machine's zone is the best guess at the wall clock."""
    try:
        seconds = float(moment["timestamp"])
        return datetime.fromtimestamp(int(seconds)) if seconds not in (0, -1) else None
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None
