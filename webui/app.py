"""Assembles the WSGI application."""

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import IntegerConverter, Map

from indexer.access.records import MAX_ID
from indexer.library import Library
from webui import api, assets, errors, guards, identity, lanes, operations, pages
from webui.context import Site
from webui.limits import MAX_BODY_BYTES, MAX_FORM_PARTS
from webui.settings import WebSettings


def create_app(
    library: Library,
    settings: WebSettings | None = None,
    *,
    exposed: bool = False,
    setup_code: str | None = None,
) -> Flask:
    """`exposed` says that other machines can connect, so that an account is always needed."""
    settings = settings or WebSettings()
    app = Flask(__package__, static_folder=None)
    app.extensions["tagrank"] = Site(library, settings, exposed or settings.exposed, setup_code)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_PARTS=MAX_FORM_PARTS)
    app.url_map.converters["id"] = _IdConverter
    if settings.proxies:
        proxied = ProxyFix(app.wsgi_app, x_for=settings.proxies, x_proto=1, x_host=1, x_prefix=1)
        app.wsgi_app = proxied  # type: ignore[method-assign]

    operations.install(app, library)
    app.before_request(guards.check_host)
    app.before_request(guards.check_origin)
    lanes.install(app)
    app.before_request(identity.identify)
    app.after_request(guards.add_headers)
    api.install(app)
    assets.install(app)
    pages.install(app)
    # Last, since it replaces the handler that the API's library installs.
    errors.install(app)
    return app


class _IdConverter(IntegerConverter):
    """A number too large for the catalog names nothing."""

    regex = f"[0-9]{{1,{len(str(MAX_ID))}}}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, min=1, max=MAX_ID)
