"""Whether the search index and the files agree with the catalog."""

from indexer.catalog import following, photos, progress
from indexer.library import Library
from indexer.photo_files import is_kept_by_site

_PHOTOS_AT_ONCE = 5000


def compare_index(library: Library) -> set[int]:
    """The photos that the index lacks, has in an older form, or should not have.

    Those whose turn has not come yet, or that change meanwhile, do not count.
    """
    with library.catalog.following() as (connection, started):
        wanted, owed = photos.listed_versions(connection), progress.owed_to_index(connection)
    if wanted.keys() <= owed and not library.engine.ready():
        return set()  # The first photos will bring the index with them.
    library.index.require()
    differing = {id for id, _ in wanted.items() ^ dict(library.engine.versions()).items()}
    with library.catalog.reading() as connection:
        owed.update(following.changed_photos(connection, started))
    return differing - owed


def missing_files(library: Library) -> list[str]:
    missing: list[str] = []
    files, last = library.files, 0
    while True:
        with library.catalog.reading() as connection:
            rows = photos.listed_after(connection, last, _PHOTOS_AT_ONCE)
        if not rows:
            return missing
        own = (row for row in rows if not is_kept_by_site(row.path))
        missing += [files.address(row.path) for row in own if not files.find_original(row)]
        last = rows[-1].id
