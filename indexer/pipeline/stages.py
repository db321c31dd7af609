"""Gives each stage the parts of the library that it needs."""

from indexer import search_index
from indexer.catalog import failures, jobs
from indexer.catalog.jobs import Claim, Stage
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.pipeline import editing, encoding, indexing, ranking, teaching, training

# How many photos or lessons one claim takes.
AT_ONCE = {
    Stage.ENCODE: encoding.PHOTOS_AT_ONCE,
    Stage.TRAIN: 1,
    Stage.RANK: ranking.PHOTOS_AT_ONCE,
    Stage.TEACH: teaching.LESSONS_AT_ONCE,
    Stage.INDEX: search_index.PHOTOS_AT_ONCE,
    Stage.REINDEX: 1,
    Stage.EDIT: 1,
}


def run(library: Library, claim: Claim) -> None:
    catalog = library.catalog
    match claim.stage:
        case Stage.ENCODE:
            encoding.run(_in_sight(library, claim), catalog, library.models, library.files)
        case Stage.TRAIN:
            training.run(claim, catalog, library.models)
        case Stage.RANK:
            ranking.run(claim, catalog, library.models)
        case Stage.TEACH:
            teaching.run(claim, catalog, library.models, library.engine, library.neighbours)
        case Stage.INDEX:
            indexing.run(claim, catalog, library.index)
        case Stage.REINDEX:
            indexing.run_rebuild(claim, catalog, library.index)
        case Stage.EDIT:
            editing.run(claim, catalog, library.files, library.index)


def _in_sight(library: Library, claim: Claim) -> Claim:
    """The claim without the photos that only another worker can read."""
    hidden = library.sight.out_of_sight(claim.ids)
    if reasons := {str(id): failures.printable(reason) for id, reason in hidden.items()}:
        with library.catalog.writing() as connection:
            claim = jobs.put_back(connection, claim, reasons)
        if not claim.revisions:
            raise Unavailable(min(reasons.values()))
    return claim
