"""Reads files in an order that tells a move from an edit, and compares them with the catalog."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from more_itertools import chunked, map_reduce, partition

from indexer.catalog import sources
from indexer.catalog.batches import Origin
from indexer.catalog.database import Catalog
from indexer.catalog.failures import printable
from indexer.intake.arrivals import Arrival, digest_of, location_of
from indexer.intake.overwrites import judge_overwrites
from indexer.intake.pairing import judge_pairs
from indexer.intake.renamings import Renamings
from indexer.photo_files import PhotoFiles
from indexer.reading.records import Candidate

# One transaction takes this many files, so an interrupted import loses a second or so.
_FILES_AT_ONCE = 200


def read_file(candidate: Candidate, owner: str) -> Arrival:
    """Raises UnreadableFile or OSError."""
    # Pillow is slow to import, and a folder without changes does not need it.
    from indexer.reading.description import describe

    path = candidate.path
    return Arrival(
        owner=owner,
        path=path,
        name=printable(path.name),
        signature=candidate.signature,
        description=describe(candidate),
        digest=digest_of(path),
        fallback=folder_origin(path.parent),
        listing=candidate.listing,
        root=candidate.root,
        mount=candidate.mount,
        leaders=candidate.leaders,
    )


def folder_origin(folder: Path) -> Origin:
    return Origin(f"folder:{location_of(folder)}", printable(folder.name))


def judged_in_order(
    catalog: Catalog,
    files: PhotoFiles,
    candidates: Iterable[Candidate],
    read: Callable[[Sequence[Candidate]], list[Arrival]],
    lost: Collection[int] = (),
) -> Iterator[list[Arrival]]:
    """Each list must be registered before the next is asked for.

    A file comes after those that may be shown in its place. Among the others, new places come
    first, and known ones are all read before any is registered. Only then can a file that was
    edited be told from one that took another's name.
    """
    renamings = Renamings(catalog, files, lost)
    for _, wave in sorted(map_reduce(candidates, lambda each: len(each.leaders)).items()):
        at_new, at_known = _by_place(catalog, wave)
        for arrivals in map(read, chunked(at_new, _FILES_AT_ONCE)):
            yield judge_pairs(catalog, renamings.judge(arrivals))
        for arrivals in list(map(read, chunked(at_known, _FILES_AT_ONCE))):
            yield judge_pairs(catalog, judge_overwrites(catalog, files, arrivals))


def _by_place(
    catalog: Catalog, candidates: Sequence[Candidate]
) -> tuple[Iterable[Candidate], Iterable[Candidate]]:
    with catalog.reading() as connection:
        known = sources.known_locations(connection, (location_of(each.path) for each in candidates))
    return partition(lambda each: location_of(each.path) in known, candidates)
