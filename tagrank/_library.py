"""The Python API: what the command line does, for a program."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from more_itertools import always_iterable, chunked

from indexer import library, settings
from indexer.errors import Refused


@dataclass(frozen=True, kw_only=True)
class Added:
    added: int
    updated: int
    unchanged: int
    skipped: int
    failed: list[tuple[Path, str]]  # each file with its cause
    missing: int = 0  # photos whose files were deleted since the last time
    paired: int = 0  # RAW files and originals for which another file is shown


@dataclass(frozen=True, kw_only=True)
class Hit:
    id: int
    path: Path
    owner: str
    taken: datetime | None
    score: float  # −τ + 1/n
    confidence: float
    damage: str | None = None  # why only a part of it shows
    item: str | None = None  # the id that a site gave it


@dataclass(frozen=True, kw_only=True)
class Tag:
    name: str
    confidence: float
    source: str  # "owner", "batch", "visual" or "personal"


class Library:
    """The library in `folder`, or else the one that the settings name. It sees every owner."""

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        self._library = library.Library(settings.Settings.from_environment(library=folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._library.close()

    def add(
        self,
        *paths: str | PathLike[str],
        owner: str | None = None,
        exclude: str | Iterable[str] = (),
    ) -> Added:
        """Add photos, folders or manifests, and wait until they are tagged and searchable."""
        from indexer.intake.adding import Intake, find
        from indexer.pipeline.waiting import finish_work

        self._library.models.choose_encoder()
        intake = Intake(self._library, owner)
        found = find(self._library, map(Path, paths), list(always_iterable(exclude)))
        intake.register(intake.select_changed(found))
        if intake.announced:
            from indexer.site.backfill import backfill

            backfill(self._library, intake, owner, wait=partial(finish_work, self._library))
        finish_work(self._library, intake.batch_ids)
        tally = intake.conclude()
        return Added(
            added=tally.added,
            updated=tally.updated,
            unchanged=tally.unchanged,
            skipped=tally.skipped,
            failed=[(each.path, each.cause) for each in tally.failed],
            missing=tally.missing,
            paired=tally.paired,
        )

    def search(
        self,
        query: str,
        *,
        possible: bool = False,
        sort: Literal["relevance", "confidence", "date"] = "relevance",
        limit: int = 50,
    ) -> list[Hit]:
        """The confident matches, and with `possible` the others too. A limit of 0 is no limit."""
        from indexer.access.searching import Searcher

        if sort not in ("relevance", "confidence", "date") or limit < 0:
            raise Refused("Sort by relevance, confidence or date, with a limit of 0 or more.")
        searcher = Searcher(self._library, None)
        return [
            Hit(
                id=hit.photo.id,
                path=hit.photo.path,
                owner=hit.photo.owner,
                taken=hit.photo.taken,
                score=hit.score,
                confidence=hit.confidence,
                damage=hit.photo.damage,
                item=hit.photo.item,
            )
            for results in searcher.search_all(query, possible=possible, sort=sort, limit=limit)
            for hit in results.hits
        ]

    def tags(self, photo_id: int) -> list[Tag]:
        """A photo's whole ranked list, best first."""
        from indexer.access.browsing import Browser

        ranked = Browser(self._library, None).photo(photo_id).tags
        return [Tag(name=tag.name, confidence=tag.confidence, source=tag.source) for tag in ranked]

    def correct(
        self,
        photo_ids: int | Iterable[int],
        *,
        add: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
    ) -> None:
        """Add and remove tags as their owner would, and wait until other photos have learned."""
        from indexer.access.editing import MAX_CORRECTIONS, MAX_PHOTOS, Editor
        from indexer.catalog.jobs import Urgency
        from indexer.pipeline.waiting import finish_work

        added, removed = list(always_iterable(add)), list(always_iterable(remove))
        at_once = min(MAX_PHOTOS, MAX_CORRECTIONS // (len(added + removed) or 1)) or 1
        for ids in chunked(set(always_iterable(photo_ids)), at_once):
            Editor(self._library, None).tag(ids, add=added, remove=removed)
        finish_work(self._library, least=Urgency.WAITED_FOR)

    def export(self, query: str | None = None) -> Iterator[dict[str, Any]]:
        """The lines of `tagrank export`, for every photo or for those that `query` finds."""
        from indexer.operations.exporting import export

        return (row for photo in export(self._library, query=query) for row in photo.rows())
