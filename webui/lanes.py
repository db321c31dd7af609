"""Sorts requests into the lanes of `indexer.admission`."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, request

from indexer import admission
from webui.guards import is_write

# By endpoint, or else by blueprint. Those without a lane never wait for another request.
LANES = {
    "operations.health": None,
    "operations.readiness": None,
    "static": None,
    "api_photos.thumbnail": admission.IMAGES,
    "api_photos.preview": admission.IMAGES,
    "api_uploads": admission.UPLOADS,
    "api_items.put_item": admission.UPLOADS,
    "api_items.suggestions": admission.UPLOADS,
    "api_items.query": admission.SEARCHES,
    "api_search": admission.SEARCHES,
    "search": admission.SEARCHES,
    "browsing.home": admission.SEARCHES,
}


def install(app: Flask) -> None:
    answer = app.wsgi_app

    def answer_as_request(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        with admission.request():
            return answer(environ, start)

    app.wsgi_app = answer_as_request  # type: ignore[method-assign, assignment]
    app.before_request(_enter_lane)


def _enter_lane() -> None:
    usual = admission.WRITES if is_write() else admission.READS
    if lane := LANES.get(request.endpoint or "", LANES.get(request.blueprint or "", usual)):
        admission.enter(lane)
