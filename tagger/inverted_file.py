"""What people said about some photos, as matrices. It is all that the models learn from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers
from tagger.photos import Photo


@dataclass(frozen=True)
class InvertedFile:
    """n photos by id, and T tags. A column of `typed` is a tag's entry in the inverted file."""

    keys: list[str]
    ids: Integers  # (n,), rising
    owners: list[str]  # (n,)
    batches: Integers  # (n,)
    features: Floats  # (n, d)
    typed: sparse.csc_array  # (n, T)
    removed: sparse.csc_array  # (n, T)
    tagged: Booleans  # (n,): has some tag, if none of these

    @classmethod
    def of(cls, photos: Iterable[Photo], keys: Sequence[str]) -> Self:
        photos = sorted(photos, key=lambda photo: photo.id)
        return cls(
            list(keys),
            np.array([photo.id for photo in photos]),
            [photo.owner for photo in photos],
            np.array([photo.batch for photo in photos]),
            features_of(photos),
            tag_matrix([photo.typed for photo in photos], keys),
            tag_matrix([photo.removed for photo in photos], keys),
            np.array([bool(photo.typed) for photo in photos]),
        )

    def kept_to(self, owners: Sequence[str]) -> Self:
        """With each tag counted only on the photos of its owner, where it has one."""

        def kept(matrix: sparse.csc_array) -> sparse.csc_array:
            cells = matrix.tocoo()
            own = [owners[t] in ("", self.owners[p]) for p, t in zip(*cells.coords, strict=True)]
            return sparse.csc_array(
                (cells.data[own], (cells.row[own], cells.col[own])), cells.shape
            )

        return replace(self, typed=kept(self.typed), removed=kept(self.removed))

    @property
    def counts(self) -> Integers:
        """(T,): on how many photos each tag was typed."""
        return np.diff(self.typed.indptr)

    def typed_on(self, column: int) -> Integers:
        return _rows(self.typed, column)

    def removed_from(self, column: int) -> Integers:
        return _rows(self.removed, column)

    @cached_property
    def batch_counts(self) -> Integers:
        """(T,): in how many batches each tag was typed."""
        columns = range(len(self.keys))
        return np.array([len(set(self.batches[self.typed_on(c)].tolist())) for c in columns], int)


def features_of(photos: Iterable[Photo]) -> Floats:
    return np.array([photo.features for photo in photos], np.float32)


def tag_matrix(tag_sets: Sequence[Set[str]], keys: Sequence[str]) -> sparse.csc_array:
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, tags in enumerate(tag_sets):
        for key in tags:
            rows[key].append(row)
    entries = [rows.get(key, ()) for key in keys]
    indices = np.fromiter(chain.from_iterable(entries), np.int32)
    starts = np.cumsum([0, *map(len, entries)], dtype=np.int32)
    ones = np.ones(len(indices), np.float32)
    return sparse.csc_array((ones, indices, starts), (len(tag_sets), len(keys)))


def _rows(matrix: sparse.csc_array, column: int) -> Integers:
    return matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
