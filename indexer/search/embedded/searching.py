"""Answers one request from one state of the index."""

import heapq
import json
from collections.abc import Iterable
from datetime import datetime
from functools import reduce
from itertools import product
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from indexer.query import tree
from indexer.search import ordering
from indexer.search.embedded.database import term, word_term
from indexer.search.embedded.snapshot import Integers, Mask, Snapshot
from indexer.search.folding import fold, fold_whole
from indexer.search.interface import Facets, Page, SearchRequest, TagCount, YearCount


class Searcher:
    def __init__(self, db: Connection, snapshot: Snapshot, alive: Mask, viewer: str | None) -> None:
        self.db = db
        self.snapshot = snapshot
        self.column = snapshot.column
        self.alive = alive
        self.own = alive if viewer is None else self._owned(self._named("owners", viewer))
        self.visible = alive if viewer is None else alive & (self.own | self.column("shared"))
        self._known_words: dict[str, Mask] = {}
        self._known_postings: dict[tuple[str, bool], tuple[Integers, NDArray[np.void]]] = {}

    def search(self, request: SearchRequest) -> Page:
        after = ordering.read_cursor(request)
        slots = np.flatnonzero(self._results(request))
        ids = self.column("id")[slots]
        lengths = np.maximum(self.column("length")[slots], 1).astype(np.int64)
        scored = ordering.scored_part(request.query)
        points, confidence = self._score(scored, request.possible, slots, lengths)
        if request.sort == "date":
            keys = self.column("taken")[slots]
        else:
            keys = ordering.sort_key(request.sort, points, lengths, confidence)

        best = _leading(keys, ids, after, request.limit + 1)
        columns = (each[best].tolist() for each in (keys, ids, points, lengths, confidence))
        found = [(key, ordering.make_hit(*hit)) for key, *hit in zip(*columns, strict=True)]
        return ordering.make_page(request, found, len(slots))

    def facets(self, request: SearchRequest, limit: int) -> Facets:
        results = self._results(request)
        counts = self.snapshot.count_tags(self.db, results, self.own)
        asked = [tag for key in tree.wanted_tags(request.query) for tag in self._named("tags", key)]
        related = np.setdiff1d(np.flatnonzero(counts), asked, assume_unique=True)
        years = np.bincount(self.column("year")[results]).tolist()
        return Facets(
            self._commonest(counts, related, limit),
            [YearCount(year, n) for year, n in reversed(list(enumerate(years))) if year and n],
        )

    def counts(self, request: SearchRequest, queries: Iterable[tree.Query]) -> list[int]:
        matching = self._match(request.query, request.possible)
        return [
            int(np.count_nonzero(matching & among & self._match(query, request.possible)))
            for query in queries
            for among in [self._in_scope(tree.And((request.query, query)))]
        ]

    def tag_counts(self, prefix: str, limit: int) -> list[TagCount]:
        counts = self.snapshot.count_tags(self.db, self._in_scope(tree.EVERYTHING), self.own)
        tags = np.flatnonzero(counts)
        if start := fold(prefix):
            rows = self.db.execute(
                "SELECT id FROM tags WHERE folded BETWEEN ? AND ? OR folded = ?",
                [start, start + "\U0010ffff", fold_whole(prefix)],
            )
            tags = np.intersect1d(tags, np.array([tag for (tag,) in rows], np.intp), True)
        return self._commonest(counts, tags, limit)

    def _commonest(self, counts: Integers, tags: Integers, limit: int) -> list[TagCount]:
        if 0 < limit < len(tags):
            tags = tags[counts[tags] >= np.partition(counts[tags], -limit)[-limit]]
        rows = self.db.execute(
            "SELECT id, folded, name FROM tags WHERE id IN (SELECT value FROM json_each(?))",
            [json.dumps(tags.tolist())],
        )
        best = heapq.nsmallest(limit, ((-counts[tag], folded, key) for tag, folded, key in rows))
        return [TagCount(key, -int(count)) for count, _, key in best]

    def _results(self, request: SearchRequest) -> Mask:
        return self._in_scope(request.query) & self._match(request.query, request.possible)

    def _in_scope(self, query: tree.Query) -> Mask:
        return self.visible if tree.wants_missing(query) else self.visible & ~self.column("missing")

    def _match(self, query: tree.Query, possible: bool) -> Mask:
        match query:
            case tree.Tag(key):
                mask = np.zeros_like(self.alive)
                mask[self._postings(key, possible)[0]] = True
                return mask
            case tree.Written(words):
                return reduce(np.logical_and, map(self._having, words))
            case tree.Photos(confidences):
                return np.isin(self.column("id"), np.fromiter(confidences, np.int64))
            case tree.Fallback(tags, photos):
                return self._match(tags, possible) | self._match(photos, possible)
            case tree.Owner(name):
                rows = self.db.execute("SELECT id FROM owners WHERE folded = ?", [fold(name)])
                return self._owned(owner for (owner,) in rows)
            case tree.Batch(batch):
                return self.column("batch") == batch
            case tree.Taken(start, end):
                taken = self.column("taken")
                mask = taken >= ordering.seconds(start or datetime.min)
                return mask & (taken < ordering.seconds(end)) if end else mask
            case tree.Untagged():
                return self.column("untagged")
            case tree.Missing():
                return self.column("missing")
            case tree.Rating(least, most):
                return (self.column("rating") >= least) & (self.column("rating") <= most)
            case tree.Not(part):
                return ~self._match(part, possible=False)
            case tree.And(parts):
                masks = (self._match(part, possible) for part in parts)
                return reduce(np.logical_and, masks, np.ones_like(self.alive))
            case tree.Or(parts):
                masks = (self._match(part, possible) for part in parts)
                return reduce(np.logical_or, masks, np.zeros_like(self.alive))

    def _score(
        self, query: tree.Query | None, possible: bool, slots: Integers, lengths: Integers
    ) -> tuple[Integers, Integers]:
        """The points and the confidence of the photos in `slots`."""
        match query:
            case tree.Tag(key):
                tagged, postings = self._postings(key, possible)
                ranks = np.zeros(len(self.alive), np.uint8)
                confidence = np.zeros(len(self.alive), np.uint16)
                ranks[tagged], confidence[tagged] = postings["rank"], postings["confidence"]
                ranks = ranks[slots]
                points = np.where(ranks, 1 - ranks * lengths, ordering.ABSENT * lengths)
                return points, confidence[slots].astype(np.int64)
            case tree.Written():
                matched = self._match(query, possible)[slots]
                return ordering.ABSENT * lengths, matched * np.int64(ordering.CERTAIN)
            case tree.Photos(confidences):
                ids = self.column("id")[slots]
                picked = np.isin(ids, np.fromiter(confidences, np.int64))
                steps = np.zeros_like(lengths)
                steps[picked] = [ordering.confidence_steps(confidences[i]) for i in ids[picked]]
                return np.where(picked, 0, ordering.ABSENT * lengths), steps
            case tree.Fallback(tags, photos):
                matched = self._match(tags, possible)[slots]
                points, by_tags = self._score(tags, possible, slots, lengths)
                _, listed = self._score(photos, possible, slots, lengths)
                last = ordering.fallback_score(query) * lengths
                return np.where(matched, points, last), np.where(matched, by_tags, listed)
            case tree.And(parts) | tree.Or(parts):
                is_and = isinstance(query, tree.And)
                add, combine = (np.add, np.minimum) if is_and else (np.maximum, np.maximum)
                scores = (self._score(part, possible, slots, lengths) for part in parts)
                return reduce(lambda a, b: (add(a[0], b[0]), combine(a[1], b[1])), scores)
        return np.zeros_like(lengths), np.full_like(lengths, ordering.CERTAIN)

    def _having(self, word: str) -> Mask:
        if word not in self._known_words:
            mask = self._known_words[word] = np.zeros_like(self.alive)
            for id in self.snapshot.word_ids(self.db, word):
                mask[self.snapshot.postings(self.db, [word_term(id, private=False)])[0]] = True
                private = self.snapshot.postings(self.db, [word_term(id, private=True)])[0]
                mask[private[self.own[private]]] = True
        return self._known_words[word]

    def _postings(self, key: str, possible: bool) -> tuple[Integers, NDArray[np.void]]:
        if (key, possible) not in self._known_postings:
            self._known_postings[key, possible] = self._read_postings(key, possible)
        return self._known_postings[key, possible]

    def _read_postings(self, key: str, possible: bool) -> tuple[Integers, NDArray[np.void]]:
        lists = list(product(self._named("tags", key), (True, False) if possible else (True,)))
        (slots, postings), (private_slots, private) = (
            self.snapshot.postings(
                self.db, [term(tag, kind, confident) for tag, confident in lists]
            )
            for kind in (False, True)
        )
        if (own := self.own[private_slots]).any():
            return np.append(slots, private_slots[own]), np.append(postings, private[own])
        return slots, postings

    def _named(self, table: str, name: str) -> list[int]:
        return [row[0] for row in self.db.execute(f"SELECT id FROM {table} WHERE name = ?", [name])]

    def _owned(self, owners: Iterable[int]) -> Mask:
        masks = (self.column("owner") == owner for owner in owners)
        return reduce(np.logical_or, masks, np.zeros_like(self.alive))


def _leading(
    keys: Integers, ids: Integers, after: ordering.Position | None, count: int
) -> Integers:
    """Where the first `count` results past the cursor are, without sorting the rest."""
    if after:
        places = np.flatnonzero((keys < after.key) | ((keys == after.key) & (ids > after.id)))
    else:
        places = np.arange(len(keys))
    if len(places) > count:
        left = keys[places]
        last = np.partition(left, -count)[-count]
        ahead, tied = places[left > last], places[left == last]
        room = count - len(ahead)
        places = np.concatenate([ahead, tied[np.argpartition(ids[tied], room - 1)[:room]]])
    return places[np.lexsort((ids[places], -keys[places]))]
