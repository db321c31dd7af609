"""The pages on which an owner teaches the library: vocabulary, review and upload."""

from flask import Blueprint, render_template, request

from indexer.access.uploading import MAX_UPLOAD_BYTES
from indexer.errors import Unavailable
from webui.api.words import own_words
from webui.context import reviewer, searcher
from webui.parsing import TagName, arguments

blueprint = Blueprint("tagging", __name__)

PHOTOS_A_ROUND = 24


@blueprint.get("/tags")
def vocabulary() -> str:
    try:
        leading = searcher().leading(12)
    except Unavailable:
        leading = []
    return render_template(
        "tags.html",
        vocabulary=reviewer().vocabulary(50),
        leading=leading,
        own=own_words().show(),
        renamed=request.args.get("rename", ""),
    )


@blueprint.get("/review")
@arguments(TagName())
def review(tag: str) -> str:
    return render_template("review.html", review=reviewer().review(tag, PHOTOS_A_ROUND))


@blueprint.get("/upload")
def upload() -> str:
    suggestions = reviewer().suggestions(12)
    return render_template("upload.html", suggestions=suggestions, limit=MAX_UPLOAD_BYTES)
