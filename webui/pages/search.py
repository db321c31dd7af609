"""The results of a search."""

import re
from typing import Any

from flask import Blueprint, render_template

from indexer.access.records import Results, Sort
from indexer.errors import NotFound
from indexer.query import QueryError
from webui.context import browser, searcher
from webui.parsing import SortedQuery, Text, arguments

blueprint = Blueprint("search", __name__)

PHOTOS_A_PAGE = 100


class _Place(SortedQuery):
    month = Text("The heading under which the page before ended.", load_default="")


@blueprint.get("/search")
@arguments(_Place())
def results(q: str, possible: bool, sort: Sort, cursor: str | None, month: str) -> tuple[str, int]:
    q = q.strip()
    sort = sort if q else "date"
    try:
        found = searcher().search(
            q, possible=possible, sort=sort, limit=PHOTOS_A_PAGE, cursor=cursor
        )
    except QueryError as error:
        return render_template("fault.html", q=q, error=error), 400
    # Scrolling on needs only the photos.
    heading = {} if cursor else _heading(q, possible, found)
    page = {"q": q, "possible": possible, "sort": sort, "month": month, "results": found}
    return render_template("search.html", **page, **heading), 200


def _heading(q: str, possible: bool, found: Results) -> dict[str, Any]:
    if not found.hits:
        return {}
    reasons = searcher().explain(q, found.hits[0].photo.id) if q else []
    return {
        "facets": searcher().facets(q, possible=possible),
        # The tag that one key confirms or rejects.
        "subject": reasons[0].name if len(reasons) == 1 and not found.free_text else None,
        **_named(q),
    }


def _named(q: str) -> dict[str, Any]:
    """The batch or the photo that the whole query is about, if it is."""
    try:
        if named := re.fullmatch("batch:([0-9]{1,18})", q):
            return {"batch": browser().batch(int(named[1]))}
        if named := re.fullmatch("similar:([0-9]{1,18})", q):
            return {"model": browser().photo(int(named[1])).photo}
    except NotFound:
        pass
    return {}
