"""Whether the search index and the files agree with the catalog."""

from itertools import chain

from indexer.catalog import following, photos, progress
from indexer.library import Library
from indexer.operations.exporting import listed_photos
from indexer.photo_files import is_kept_by_site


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
    files, rows = library.files, chain.from_iterable(listed_photos(library.catalog))
    own = (row for row in rows if not is_kept_by_site(row.path))
    return [files.address(row.path) for row in own if not files.find_original(row)]
