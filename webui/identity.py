"""Who is asking. Every view needs a user or the operator, unless it is marked otherwise."""

import hmac
from collections.abc import Callable
from typing import Any, TypeVar

from flask import Response, after_this_request, current_app, g, request
from werkzeug import wrappers
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from indexer.accounts import SESSION_LIFE, User
from indexer.errors import Forbidden
from indexer.site.tokens import ServiceTokens
from webui import guards
from webui.context import accounts, site, user

View = TypeVar("View", bound=Callable[..., Any])

_public_views: set[Callable[..., Any]] = set()
# Each with whether it is for services alone.
_service_views: dict[Callable[..., Any] | None, bool] = {}


def public(view: View) -> View:
    _public_views.add(view)
    return view


def for_services(view: View) -> View:
    """Only a service token will do, whoever else may be asking."""
    _service_views[view] = True
    return view


def also_for_services(view: View) -> View:
    _service_views[view] = False
    return view


def is_service() -> bool:
    return g.get("is_service", False)


def identify() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    if view in _public_views:
        return
    if view in _service_views:
        g.is_service = _has_service_token()
        if g.is_service:
            return
        if _service_views[view]:
            needed = "This needs a token from `tagrank token add --service`."
            if _token_holder() or signed_in():
                raise Forbidden(needed)
            raise Unauthorized(needed, www_authenticate=WWWAuthenticate("bearer"))
    if found := _token_holder() or _session_holder():
        g.user = found
    elif is_operator():
        g.user = None
    else:
        raise Unauthorized(
            "Sign in, or send an API token as 'Authorization: Bearer TOKEN'.",
            www_authenticate=WWWAuthenticate("bearer"),
        )


def is_operator() -> bool:
    return not site().exposed and guards.is_local() and not accounts().exist()


def require_user() -> User:
    if (current := user()) is None:
        raise Forbidden("This library has no accounts yet. Make the first one.")
    return current


def require_admin() -> None:
    if (current := user()) and not current.admin:
        raise Forbidden("Only an administrator may do this.")


def sign_in(name: str) -> None:
    secret = accounts().issue(name, "session").secret

    @after_this_request
    def set_cookie(response: Response) -> Response:
        response.set_cookie(_cookie_name(), secret or "", max_age=SESSION_LIFE, **_cookie_rules())
        return response


def sign_out(response: wrappers.Response) -> None:
    accounts().end_session(request.cookies.get(_cookie_name(), ""))
    response.delete_cookie(_cookie_name(), **_cookie_rules())


def signed_in() -> User | None:
    """The session's user, without the check that a change needs."""
    secret = request.cookies.get(_cookie_name())
    return accounts().holder(secret, "session") if secret else None


def has_session() -> bool:
    return _cookie_name() in request.cookies


def csrf_token() -> str:
    """Tied to the session, so that no other session's token will do."""
    return signature(f"csrf {request.cookies.get(_cookie_name(), '')}")


def library_mark() -> str:
    """Keeps apart the cookies and cached images of two libraries on one host."""
    return signature("mark")[:8]


def signature(text: str) -> str:
    return hmac.new(site().library.secret.encode(), text.encode(), "sha256").hexdigest()


def _has_service_token() -> bool:
    sent = request.authorization
    return bool(sent and sent.token and ServiceTokens(site().library.catalog).accept(sent.token))


def _token_holder() -> User | None:
    sent = request.authorization
    return accounts().holder(sent.token, "api") if sent and sent.token else None


def _session_holder() -> User | None:
    found = signed_in()
    if found and guards.is_write():
        sent = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if not hmac.compare_digest(sent.encode(), csrf_token().encode()):
            raise Forbidden("This page is out of date. Reload it, and try again.")
    return found


def _cookie_name() -> str:
    return f"tagrank_{library_mark()}"


def _cookie_rules() -> dict[str, Any]:
    path = request.script_root or "/"
    return {"path": path, "secure": request.is_secure, "httponly": True, "samesite": "Lax"}
