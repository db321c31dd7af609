"""The results of a search."""

from typing import Any

from flask import Blueprint, render_template

from indexer.access.records import Results, Sort
from indexer.access.searching import Search
from indexer.errors import NotFound
from indexer.query import QueryError, tree
from webui.context import browser, searcher
from webui.parsing import SortedQuery, Text, arguments

blueprint = Blueprint("search", __name__)

PHOTOS_A_PAGE = 100
# Below fewer results than this, as many of the closest possible matches are shown.
FEW = 12
_TAGS_TO_REVIEW = 3


class _Place(SortedQuery):
    month = Text("The heading under which the page before ended.", load_default="")


@blueprint.get("/search")
@arguments(_Place())
def results(q: str, possible: bool, sort: Sort, cursor: str | None, month: str) -> tuple[str, int]:
    q = q.strip()
    # Before the search, so that work which ends in between is not missed.
    waiting, filling = (0, False) if cursor else searcher().waiting()
    try:
        search = searcher().read(q, possible=possible)
        # Where nothing is more relevant than anything else, the date gives the order.
        ranked = tree.is_graded(search.resolved.query)
        if not ranked and not isinstance(search.resolved.query, tree.Batch):
            sort = "date"
        found = search.results(sort, PHOTOS_A_PAGE, cursor)
    except QueryError as error:
        return render_template("fault.html", q=q, error=error), 400
    page = {"q": q, "possible": possible, "sort": sort, "month": month, "results": found}
    page |= {"ranked": ranked, "waiting": waiting, "filling": filling}
    # Scrolling on needs only the photos.
    heading = {} if cursor else _heading(search, found)
    return render_template("search.html", **page, **heading), 200


def _heading(search: Search, found: Results) -> dict[str, Any]:
    few = found.graded and found.total < FEW and not search.request.possible
    closest = search.closest(FEW) if few else []
    subjects = search.subjects() if found.hits or closest else []
    related, years = search.chips(found.total)
    return {
        "closest": closest,
        "subjects": subjects[:_TAGS_TO_REVIEW],
        # The tag that one key confirms or rejects.
        "subject": subjects[0] if len(subjects) == 1 and not found.free_text else None,
        "related": related,
        "years": years,
        **_named(search.resolved.query),
    }


def _named(query: tree.Query) -> dict[str, Any]:
    """The batch or the photo that the whole query is about, if it is."""
    try:
        if isinstance(query, tree.Batch):
            return {"batch": browser().batch(query.id)}
        if isinstance(query, tree.Photos) and query.like:
            return {"model": browser().photo(query.like).photo}
    except NotFound:
        pass
    return {}
