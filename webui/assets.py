"""Scripts and styles, at an address that changes with them, so that browsers keep them for good."""

import hashlib
import mimetypes
from pathlib import Path

from flask import Flask, Response, send_from_directory

from webui.identity import public

FOLDER = Path(__file__).with_name("static")
_YEAR = 365 * 24 * 3600


def install(app: Flask) -> None:
    # Windows may call it plain text, which a browser will not run.
    mimetypes.add_type("text/javascript", ".js")
    files = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    version = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:10]

    @app.get("/static/<version>/<path:filename>")
    @public
    def static(filename: str, **asked: str) -> Response:
        return send_from_directory(FOLDER, filename, max_age=_YEAR * (asked["version"] == version))

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, str]) -> None:
        if endpoint == "static":
            values["version"] = version
