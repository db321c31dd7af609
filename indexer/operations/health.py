"""Whether the search index and the files agree with the catalog."""

from pathlib import Path

from sqlalchemy import select

from indexer.catalog import facts
from indexer.catalog.jobs import Stage
from indexer.catalog.sql import as_dict
from indexer.catalog.tables import jobs, photos
from indexer.library import Library
from indexer.originals import find_original
from indexer.pipeline.indexing import require_index


def compare_index(library: Library) -> set[int]:
    """The photos that the index lacks, has in an older form, or should not have.

    Those whose turn has not come yet, or that change meanwhile, do not count.
    """
    with library.catalog.reading() as connection:
        listed = select(photos.c.id, photos.c.version).filter_by(standing="listed")
        wanted = as_dict(connection.execute(listed))
        owed = set(
            map(int, connection.scalars(select(jobs.c.subject).filter_by(stage=Stage.INDEX)))
        )
        started = facts.get(connection, "clock") or 0
    if wanted.keys() <= owed and not library.engine.ready():
        return set()  # The first photos will bring the index with them.
    require_index(library)
    differing = {id for id, _ in wanted.items() ^ dict(library.engine.versions()).items()}
    with library.catalog.reading() as connection:
        owed.update(connection.scalars(select(photos.c.id).where(photos.c.version > started)))
    return differing - owed


def missing_files(library: Library) -> list[Path]:
    with library.catalog.reading() as connection:
        rows = connection.execute(
            select(*photos.c["id", "path"]).filter_by(standing="listed")
        ).all()
    return [library.locate(row.path) for row in rows if find_original(library, row) is None]
