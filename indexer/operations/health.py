"""Whether the search index and the files agree with the catalog."""

from pathlib import Path

from indexer.catalog import facts, photos, progress
from indexer.library import Library

_PHOTOS_AT_ONCE = 5000


def compare_index(library: Library) -> set[int]:
    """The photos that the index lacks, has in an older form, or should not have.

    Those whose turn has not come yet, or that change meanwhile, do not count.
    """
    with library.catalog.reading() as connection:
        wanted, owed = photos.listed_versions(connection), progress.owed_to_index(connection)
        started = facts.latest_version(connection)
    if wanted.keys() <= owed and not library.engine.ready():
        return set()  # The first photos will bring the index with them.
    library.index.require()
    differing = {id for id, _ in wanted.items() ^ dict(library.engine.versions()).items()}
    with library.catalog.reading() as connection:
        owed.update(photos.changed_since(connection, started))
    return differing - owed


def missing_files(library: Library) -> list[Path]:
    missing: list[Path] = []
    last = 0
    while True:
        with library.catalog.reading() as connection:
            rows = photos.listed_after(connection, last, _PHOTOS_AT_ONCE)
        if not rows:
            return missing
        missing += [
            library.files.locate(row.path) for row in rows if not library.files.find_original(row)
        ]
        last = rows[-1].id
