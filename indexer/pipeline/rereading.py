"""The read stage: the photos of an older library gain what their files say."""

from indexer.catalog import jobs
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim
from indexer.intake.rereading import Rereader
from indexer.photo_files import PhotoFiles

PHOTOS_AT_ONCE = 100


def run(claim: Claim, catalog: Catalog, files: PhotoFiles, batch_hours: int) -> None:
    """A file that is away is left to the next scan of its folder."""
    Rereader(catalog, files, batch_hours, claim.urgency).read(claim.ids)
    with catalog.bookkeeping() as connection:
        jobs.finish(connection, claim)
