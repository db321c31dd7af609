"""The JSON API. Its OpenAPI description is generated from these views and their schemas."""

from typing import Any

from flask import Flask, request
from flask_smorest import Api

from indexer.access.records import MAX_ID
from webui.api import accounts, items, photos, search, status, tags, trash, uploads, words
from webui.api.schemas import Error
from webui.identity import public

PREFIX = "/api/v1"


class _Api(Api):
    ERROR_SCHEMA = Error


def install(app: Flask) -> None:
    about = {"title": "Tagrank", "version": "1", "openapi_version": "3.1.0"}
    # The empty alternative stands for a local library without accounts.
    api = _Api(app, spec_kwargs={**about, "security": [{"token": []}, {}]})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    api.register_converter(
        app.url_map.converters["id"], lambda _: {"type": "integer", "minimum": 1, "maximum": MAX_ID}
    )
    for module in (search, photos, tags, words, uploads, trash, status, accounts, items):
        api.register_blueprint(module.blueprint, url_prefix=PREFIX)

    @app.get(f"{PREFIX}/openapi.json")
    @public
    def openapi() -> dict[str, Any]:
        return {**api.spec.to_dict(), "servers": [{"url": request.script_root or "/"}]}
