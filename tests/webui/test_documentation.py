import re
from dataclasses import fields
from pathlib import Path

from indexer.settings import variable
from tests.webui.clients import routes
from webui.settings import WebSettings

DOCS = Path(__file__).parents[2] / "docs"
TEXT = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("web.md", "api.md"))


def test_the_docs_list_every_route_and_no_other(app):
    documented = re.findall(r"^\| `((?:GET|POST|PUT|PATCH|DELETE) /[^`?]*)", TEXT, re.MULTILINE)
    assert set(documented) == routes(app)


def test_the_docs_name_every_setting():
    assert [each.name for each in fields(WebSettings) if variable(each.name) not in TEXT] == []


def test_the_description_covers_every_route_of_the_api(app, client):
    paths = client.get("/api/v1/openapi.json").json["paths"]
    described = {
        f"{method.upper()} {path.replace('{', '<').replace('}', '>')}"
        for path, operations in paths.items()
        for method, operation in operations.items()
        if method != "parameters" and operation["summary"]
    }
    served = {route for route in routes(app) if " /api/" in route}
    assert described == served - {"GET /api/v1/openapi.json"}
