"""Exported photos as CSV, which opens safely in a spreadsheet and is a manifest too."""

import codecs
import csv
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from indexer.reading.manifests import cells

COLUMNS = [
    *("id", "path", "owner", "taken", "width", "height", "batch", "shared"),
    *("tags", "suggested", "removed", "dropped", "damage", "title", "alternate_of"),
]


def write_csv(rows: Iterable[Mapping[str, Any]], out: BinaryIO) -> None:
    """The owner's tags go into `tags`, and the others into `suggested`, which is never read."""
    # Without the byte-order mark, Excel takes UTF-8 for the system's legacy encoding.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "backslashreplace"))
    writer.writerow(COLUMNS)
    writer.writerows(map(_cells, rows))


def _cells(row: Mapping[str, Any]) -> list[str]:
    values = {
        **row,
        # With a space for the T, spreadsheets sort and filter it as a date.
        "taken": (row["taken"] or "").replace("T", " "),
        "shared": "true" if row["shared"] else "false",
        "tags": cells.join(tag["name"] for tag in row["tags"] if tag["source"] == "owner"),
        "suggested": cells.join(tag["name"] for tag in row["tags"] if tag["source"] != "owner"),
        "removed": cells.join(row["removed"]),
        "dropped": cells.join(row["dropped"]),
        **{column: row.get(column) or "" for column in ("damage", "title", "alternate_of")},
    }
    return [cells.defuse(str(values[column])) for column in COLUMNS]
