"""The front page, the batches and one photo."""

from contextlib import suppress

from flask import Blueprint, render_template

from indexer.access.records import Count, Photo
from indexer.errors import NotFound, Unavailable
from indexer.query import QueryError, quote
from webui.api.schemas import id_cursor
from webui.context import browser, searcher
from webui.parsing import IdCursor, Query, arguments

blueprint = Blueprint("browsing", __name__)

BATCHES_A_PAGE = 36
_NEWEST_BATCHES, _TAGS_WITH_COVERS, _LEADING_TAGS = 12, 12, 36


@blueprint.get("/")
def home() -> str:
    newest = browser().batches(_NEWEST_BATCHES)
    try:
        tags = searcher().leading(_LEADING_TAGS)
        covered = _with_covers(tags[:_TAGS_WITH_COVERS])
    except Unavailable:
        return render_template("home.html", batches=newest, unavailable=True)
    others = tags[_TAGS_WITH_COVERS:]
    return render_template("home.html", batches=newest, covered=covered, tags=others)


@blueprint.get("/batches")
@arguments(IdCursor())
def batches(cursor: int | None) -> str:
    page = browser().batches(BATCHES_A_PAGE, cursor)
    return render_template("batches.html", batches=page, cursor=id_cursor(page, BATCHES_A_PAGE))


@blueprint.get("/photos/<id:photo_id>")
@arguments(Query())
def photo(photo_id: int, q: str, possible: bool) -> str:
    tagged = browser().photo(photo_id)
    reasons = None
    if q and not tagged.photo.trashed:
        with suppress(QueryError, Unavailable):
            reasons = searcher().explain(q, photo_id, possible=possible)
    try:
        batch = browser().batch(tagged.photo.batch)
    except NotFound:  # All its photos are in the trash, or unreadable.
        batch = None
    asked = {"q": q, "possible": possible}
    return render_template("photo.html", **vars(tagged), **asked, reasons=reasons, batch=batch)


def _with_covers(tags: list[Count]) -> list[tuple[Count, Photo]]:
    """Each tag with one of its surest photos: if possible, one that no other tag has taken."""
    covered: list[tuple[Count, Photo]] = []
    for tag in tags:
        hits = searcher().search(quote(tag.name), limit=6).hits
        best = [hit.photo for hit in hits if hit.confidence >= 0.9 * hits[0].confidence]
        taken = [photo for _, photo in covered]
        if best:
            covered.append((tag, min(best, key=taken.count)))
    return covered
