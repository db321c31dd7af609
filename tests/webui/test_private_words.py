"""Ana shares a photo on which her own word is only inferred. Ben tries that word everywhere."""

from dataclasses import replace

import pytest

from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from tests.scenes import upload
from tests.webui.clients import with_token

WORD = "Zanzibar"


@pytest.fixture(params=["embedded", "servers"])
def settings(settings, request):
    if request.param == "embedded":
        return settings
    return replace(request.getfixturevalue("site_settings"), broker_url=None)


def telling(client, id):
    """The addresses whose answers tie the word to the photo."""
    shown, photo = f"/photos/{id}/thumbnail", f"/api/v1/photos/{id}"
    asked = {
        f"/search?q={WORD}&possible=1": shown,
        f"/search?q=Holiday+{WORD}": shown,
        "/search?q=Holiday+OR+kitchen": WORD,
        f"/review?tag={WORD}": shown,
        f"/photos/{id}": WORD,
        f"/photos/{id}?q={WORD}": f"<strong>{WORD}</strong>",
        f"/api/v1/search?q={WORD}&possible=1": "beach3.jpg",
        "/api/v1/facets?q=Holiday": WORD,
        f"/api/v1/facets?q={WORD}": "Holiday",
        f"/api/v1/review?tag={WORD}": "beach3.jpg",
        f"/api/v1/photos?id={id}": WORD,
        photo: WORD,
        f"{photo}/explanation?q={WORD}": WORD,
    }
    return {address: sign in client.get(address).text for address, sign in asked.items()}


def test_no_route_or_page_tells_where_the_word_fits(app, library, users):
    for scene in ("forest", "street", "kitchen"):
        upload(library, "ana", scene)
    examples = [upload(library, "ana", "beach", take, [WORD]) for take in range(3)]
    id = upload(library, "ana", "beach", 3, ["Holiday"])
    upload(library, "ben", "garden", tags=[WORD])
    upload(library, "ben", "kitchen", 1)
    finish_work(library)
    Editor(library, "ana").share_photos([id, examples[0]], True)
    hers, his = (telling(with_token(app, library, name), id) for name in ("ana", "ben"))
    assert [address for address in hers if not hers[address]] == []
    assert [address for address in his if his[address]] == []
