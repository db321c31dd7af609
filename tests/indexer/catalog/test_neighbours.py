"""The nearest photos, by pgvector and in memory, against plain cosines."""

import numpy as np
import pytest

from indexer.access.editing import Editor
from indexer.catalog import examples, neighbours, vector_index
from indexer.pipeline import vector_filling
from indexer.pipeline.waiting import finish_work
from tests.scenes import upload


def exact(library, ids, targets, most):
    with library.catalog.reading() as connection:
        photos = examples.load(connection, library.models.encoder().name, ids)
    cosines = {photo.id: float((targets @ photo.features).max()) for photo in photos}
    return {id: cosines[id] for id in sorted(cosines, key=cosines.get, reverse=True)[:most]}


@pytest.mark.parametrize("few", [0, 1000], ids=["filtered afterwards", "filtered first"])
def test_each_viewer_gets_the_nearest_that_they_may_see(either_library, monkeypatch, few):
    library = either_library
    monkeypatch.setattr(neighbours, "_FEW", few)
    monkeypatch.setattr(vector_filling, "_PHOTOS_AT_ONCE", 5)
    ann, bob = ([upload(library, name, f"{name}{n}") for n in range(8)] for name in ("ann", "bob"))
    finish_work(library)
    ann.append(upload(library, "ann", "later"))
    Editor(library, "bob").share_photos(bob[:3], True)
    Editor(library, "ann").trash([ann.pop(0)])
    finish_work(library)

    with library.catalog.reading() as connection:
        encoder = library.models.encoder().name
        assert vector_index.is_full(connection, encoder) == bool(library.settings.database_url)
        targets = np.stack(
            [p.features for p in examples.load(connection, encoder, [ann[-1], bob[-1]])]
        )
    for most in (1, 4, 50):
        for found, ids in [
            (library.neighbours.seen_by("ann", targets, most), ann + bob[:3]),
            (library.neighbours.seen_by("bob", targets, most), bob),
            (library.neighbours.owned_by("ann", targets, most), ann),
        ]:
            assert found == pytest.approx(exact(library, ids, targets, most), abs=0.02)
