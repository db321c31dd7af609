"""What templates use to word and to link things."""

import math
from datetime import datetime
from typing import Any

from flask import Flask, g, request, url_for

from indexer.access.records import FIRST_OWNER, Photo
from indexer.query import quote
from webui import identity
from webui.context import viewer

# The policy forbids inline styles, so a tile takes the nearest of the shapes in grid.css.
_SHAPES = [(1, 2), (9, 16), (2, 3), (3, 4), (1, 1), (5, 4), (4, 3), (3, 2), (16, 9), (2, 1), (3, 1)]


def install(app: Flask) -> None:
    for wording in (counted, day, percent, quote, shape, signed):
        app.add_template_filter(wording)
    for each in (
        here,
        image_url,
        is_mine,
        own_name,
        search_url,
        identity.csrf_token,
        identity.library_mark,
    ):
        app.add_template_global(each)
    app.context_processor(lambda: {"admitted": "user" in g, "user": g.get("user")})
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def day(moment: datetime, precision: str | None = None) -> str:
    """With a precision of "year" or "month", no more than is known."""
    parts = [str(moment.day), f"{moment:%B}", str(moment.year)]
    return " ".join(parts[{"year": 2, "month": 1}.get(precision or "", 0) :])


def percent(share: float) -> str:
    return f"{share:.0%}"


def signed(score: float) -> str:
    return f"{score:.3f}".replace("-", "−")


def shape(photo: Photo) -> str:
    ratio = photo.width / photo.height
    width, height = min(_SHAPES, key=lambda each: abs(math.log(ratio * each[1] / each[0])))
    return f"{width}:{height}"


def here(**changes: Any) -> str:
    """This page's address from its start, with some arguments changed. None drops one."""
    kept: dict[str, Any] = {name: request.args.get(name) for name in ("q", "sort", "possible")}
    return url_for(request.endpoint or "", **(kept | changes))


def image_url(photo: Photo, size: str = "thumbnail") -> str:
    return url_for(f"api_photos.{size}", photo_id=photo.id, v=identity.library_mark())


def search_url(query: str) -> str:
    return url_for("search.results", q=query)


def own_name() -> str:
    """The owner whom a page need not name."""
    return viewer() or FIRST_OWNER


def is_mine(owner: str) -> bool:
    return viewer() in (None, owner)
