"""Turns changes into a new segment, and merges small segments into larger ones."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.search.embedded.database import (
    PHOTO,
    POSTING,
    SHOWN,
    digest,
    posting_id,
    term,
    word_term,
)
from indexer.search.folding import fold
from indexer.search.interface import Change, Document, Removal
from indexer.search.ordering import confidence_steps, seconds

# Eight segments of a like size are merged into one. From this size on they are left alone, which
# bounds the time of a merge and keeps a row within 16 bits.
FULL_SEGMENT = 1024
_MERGE_FACTOR = 8


class _Segment(NamedTuple):
    photos: NDArray[np.void]
    postings: NDArray[np.void]
    # The term of each posting.
    terms: NDArray[np.int64]


def apply(db: Connection, changes: Sequence[Change]) -> None:
    news = _supersede(db, changes)
    db.executemany(
        "INSERT OR REPLACE INTO versions (id, version, missing) VALUES (?, ?, ?)",
        [(new.id, new.version, isinstance(new, Document) and new.missing) for new in news],
    )
    if documents := [change for change in news if not isinstance(change, Removal)]:
        _store(db, _encode(db, documents))
    while group := _due_for_merging(db):
        _merge(db, group)


def _supersede(db: Connection, changes: Sequence[Change]) -> Collection[Change]:
    """Pick the changes that are news, and mark what they replace as dead."""
    newest: dict[int, Change] = {}
    for change in changes:
        if change.id not in newest or change.version > newest[change.id].version:
            newest[change.id] = change
    dead_rows = defaultdict(list)
    for photo, version, segment, row in db.execute(
        "SELECT id, version, segment, row FROM versions"
        " WHERE id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(newest))],
    ):
        if version >= newest[photo].version:
            del newest[photo]
        elif segment is not None:
            dead_rows[segment].append(row)
    for segment, rows in dead_rows.items():
        alive = _alive(db, segment).copy()
        alive[rows] = False
        db.execute(
            "UPDATE segments SET living = ?, alive = ? WHERE id = ?",
            [int(alive.sum()), alive.tobytes(), segment],
        )
    return newest.values()


def _encode(db: Connection, documents: Sequence[Document]) -> _Segment:
    tags = [tag for document in documents for tag in document.ranking.tags]
    tag_ids = _ids(db, "tags", {tag.key for tag in tags})
    owner_ids = _ids(db, "owners", {document.owner for document in documents})
    photos = np.array(
        [
            (
                document.id,
                document.batch,
                seconds(document.taken),
                owner_ids[document.owner],
                document.taken.year if document.taken else 0,
                len(document.ranking.tags),
                0,  # Counted when the segment is stored.
                document.shared and not document.missing,
                document.untagged,
                document.missing,
                document.rating,
            )
            for document in documents
        ],
        PHOTO,
    )
    lengths = photos["length"].astype(np.int64)
    postings = np.empty(len(tags), POSTING)
    postings["row"] = np.repeat(np.arange(len(photos)), lengths)
    postings["rank"] = 1 + np.arange(len(tags)) - np.repeat(lengths.cumsum() - lengths, lengths)
    postings["confidence"] = [confidence_steps(tag.confidence) for tag in tags]
    terms = [
        term(tag_ids[tag.key], tag.key in document.private, tag.confident)
        for document in documents
        for tag in document.ranking.tags
    ]
    rows, word_terms = _encode_words(db, documents)
    written = np.zeros(len(rows), POSTING)
    written["row"] = rows
    return _Segment(photos, np.append(postings, written), np.array(terms + word_terms, np.int64))


def _encode_words(db: Connection, documents: Sequence[Document]) -> tuple[list[int], list[int]]:
    """The row and the term of each posting."""
    found = [
        (row, word, private)
        for row, document in enumerate(documents)
        for private, words in ((False, document.terms), (True, document.private_terms))
        for word in words
    ]
    digests = {word: digest(word) for word in {word for _, word, _ in found}}
    listed = [json.dumps(list(digests.values()))]
    db.execute("INSERT OR IGNORE INTO words (digest) SELECT value FROM json_each(?)", listed)
    select = "SELECT digest, id FROM words WHERE digest IN (SELECT value FROM json_each(?))"
    ids = dict(db.execute(select, listed))
    terms = [word_term(ids[digests[word]], private) for _, word, private in found]
    return [row for row, _, _ in found], terms


def _ids(db: Connection, table: str, names: Collection[str]) -> dict[str, int]:
    ids: dict[str, Any] = {}
    for name in names:
        found = db.execute(f"SELECT id FROM {table} WHERE name = ?", [name]).fetchone()
        insert = f"INSERT INTO {table} (name, folded) VALUES (?, ?)"
        ids[name] = found[0] if found else db.execute(insert, [name, fold(name)]).lastrowid
    return ids


def _store(db: Connection, new: _Segment) -> None:
    size = len(new.photos)
    segment = db.execute(
        "INSERT INTO segments (living, alive) VALUES (?, ?) RETURNING id", [size, b"\1" * size]
    ).fetchone()[0]
    confident = (new.terms & 1).astype(bool)
    rows = new.postings["row"][confident]
    new.photos["shown"] = np.bincount(rows, minlength=size)
    shown = (new.terms[confident] >> 1).astype(SHOWN)[np.argsort(rows, kind="stable")]
    db.execute("INSERT INTO photos VALUES (?, ?)", [segment, new.photos.tobytes()])
    db.execute("INSERT INTO shown VALUES (?, ?)", [segment, shown.tobytes()])
    db.executemany(
        "UPDATE versions SET segment = ?, row = ? WHERE id = ?",
        [(segment, row, photo) for row, photo in enumerate(new.photos["id"].tolist())],
    )

    order = np.argsort(new.terms, kind="stable")
    terms, postings = new.terms[order], new.postings.take(order)
    starts = np.flatnonzero(np.diff(terms, prepend=-1))
    bounds = (np.append(starts, len(terms)) * POSTING.itemsize).tolist()
    data = postings.tobytes()
    db.executemany(
        "INSERT INTO postings VALUES (?, ?)",
        [
            (posting_id(segment, each), data[start:end])
            for each, (start, end) in zip(terms[starts].tolist(), pairwise(bounds), strict=True)
        ],
    )


def _due_for_merging(db: Connection) -> list[int]:
    """A segment that is mostly dead, or else enough small ones of a like size."""
    tiers: dict[int, list[int]] = defaultdict(list)
    for segment, living, size in db.execute("SELECT id, living, length(alive) FROM segments"):
        if 3 * living < size:
            return [segment]
        if living < FULL_SEGMENT:
            tier = tiers[int(math.log(FULL_SEGMENT / living, _MERGE_FACTOR))]
            tier.append(segment)
            if len(tier) == _MERGE_FACTOR:
                return tier
    return []


def _merge(db: Connection, segments: list[int]) -> None:
    parts: list[_Segment] = []
    for segment in segments:
        parts.append(_survivors(db, segment, first_row=sum(len(part.photos) for part in parts)))
        db.execute("DELETE FROM segments WHERE id = ?", [segment])
        db.execute("DELETE FROM photos WHERE segment = ?", [segment])
        db.execute("DELETE FROM shown WHERE segment = ?", [segment])
        db.execute("DELETE FROM postings WHERE id >= ? AND id < ?", _posting_range(segment))
    merged = _Segment(*map(np.concatenate, zip(*parts, strict=True)))
    if len(merged.photos):
        _store(db, merged)


def _survivors(db: Connection, segment: int, first_row: int) -> _Segment:
    """The segment without its dead, and with its rows counted from `first_row`."""
    alive = _alive(db, segment)
    (photos,) = db.execute("SELECT data FROM photos WHERE segment = ?", [segment]).fetchone()
    lists = db.execute(
        "SELECT id & 0xFFFFFFFF, data FROM postings WHERE id >= ? AND id < ?",
        _posting_range(segment),
    ).fetchall()
    postings = np.frombuffer(b"".join(data for _, data in lists), POSTING)
    terms = np.repeat(
        np.array([each for each, _ in lists], np.int64),
        np.array([len(data) // POSTING.itemsize for _, data in lists], np.int64),
    )
    kept = alive[postings["row"]]
    postings = postings.compress(kept)
    postings["row"] = (first_row + alive.cumsum() - 1)[postings["row"]]
    return _Segment(np.frombuffer(photos, PHOTO)[alive], postings, terms[kept])


def _alive(db: Connection, segment: int) -> NDArray[np.bool_]:
    (alive,) = db.execute("SELECT alive FROM segments WHERE id = ?", [segment]).fetchone()
    return np.frombuffer(alive, bool)


def _posting_range(segment: int) -> tuple[int, int]:
    return posting_id(segment, 0), posting_id(segment + 1, 0)
