"""Whether the services answer, and whether the search index agrees with the catalog."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import select

from indexer.catalog import facts
from indexer.catalog.jobs import Stage
from indexer.catalog.sql import as_dict
from indexer.catalog.tables import jobs, photos
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.originals import find_original
from indexer.pipeline.indexing import require_index


def check_services(library: Library) -> dict[str, str | None]:
    """Each service that the library uses, with what is wrong with it, if anything."""

    def read_catalog() -> None:
        with library.catalog.reading() as connection:
            facts.get(connection, "id")

    def write_folder() -> None:
        with tempfile.TemporaryFile(dir=library.settings.library, buffering=0) as file:
            file.write(b"tagrank")

    checks = {"folder": write_folder, "catalog": read_catalog, "search": library.engine.ping}
    if library.broker:
        checks["broker"] = library.broker.ping
    return {service: _problem(check) for service, check in checks.items()}


def _problem(check: Callable[[], None]) -> str | None:
    try:
        check()
    except (Unavailable, OSError) as error:
        return str(error)
    return None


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
