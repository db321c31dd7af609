"""The JSON file that Google Takeout or Flickr exports for each photo."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from indexer.reading.dates import wall_clock

MAX_JSON_BYTES = 16 * 2**20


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


def read_service_json(path: Path) -> tuple[list[str], datetime | None]:
    """Flickr's tags or the people named in Google Photos, and the time of capture."""
    record = load_record(path)
    names = _texts(record.get("tags"), "tag") + _texts(record.get("people"), "name")
    return names, wall_clock(record.get("date_taken")) or _local(record.get("photoTakenTime"))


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
