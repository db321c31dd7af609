"""Every failure as one JSON format for programs, or as a page for people."""

from http import HTTPStatus

from flask import (
    Flask,
    Response,
    jsonify,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from werkzeug import exceptions
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from indexer.accounts import ATTEMPT_WINDOW, TooManyAttempts
from indexer.errors import Forbidden, NotFound, Refused, TagrankError
from indexer.query import QueryError
from webui.limits import MAX_FORM_PARTS

RETRY_SECONDS = 5
_STATUSES = [(TooManyAttempts, 429), (NotFound, 404), (Forbidden, 403), (Refused, 400)]
# Spelled out, since Python's names for statuses change between versions.
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    429: "too_many_attempts",
    500: "internal_error",
    503: "unavailable",
}


def install(app: Flask) -> None:
    app.register_error_handler(TagrankError, _library_error)
    app.register_error_handler(HTTPException, _http_error)
    app.after_request(_say_when_to_retry)


def status_of(error: TagrankError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)


def _say_when_to_retry(response: Response) -> Response:
    if response.status_code == 503:
        response.retry_after = RETRY_SECONDS
    return response


def _library_error(error: TagrankError) -> Response:
    position = error.position if isinstance(error, QueryError) else None
    response = _respond(status_of(error), str(error), position)
    if isinstance(error, TooManyAttempts):
        response.retry_after = int(ATTEMPT_WINDOW.total_seconds())
    return response


def _http_error(error: HTTPException) -> Response:
    if error.code == 401 and _wants_page():
        here = request.script_root + request.full_path.rstrip("?")
        back = here if request.method == "GET" and request.path != "/" else None
        return make_response(redirect(url_for("sessions.login", next=back), 303))
    message = error.description or error.name
    if message == exceptions.NotFound.description:
        message = "This address was not found."
    if isinstance(error, RequestEntityTooLarge):
        mebibytes = (request.max_content_length or 0) // 2**20
        message = f"This request may hold at most {mebibytes:,} MiB, in {MAX_FORM_PARTS:,} parts."
    response = _respond(error.code or 500, message)
    response.headers.extend(each for each in error.get_headers() if each[0] != "Content-Type")
    return response


def _respond(status: int, message: str, position: int | None = None) -> Response:
    if _wants_page():
        title = HTTPStatus(status).phrase.capitalize()
        return make_response(render_template("error.html", title=title, message=message), status)
    error = {"code": CODES.get(status, CODES[400]), "message": message}
    place = {} if position is None else {"position": position}
    return make_response(jsonify(error={**error, **place}), status)


def _wants_page() -> bool:
    return not request.path.startswith(("/api/", "/metrics"))
