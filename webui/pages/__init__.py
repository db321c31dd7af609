"""The pages. They only read, apart from signing in: their scripts write through the API."""

from flask import Flask

from webui.pages import browsing, formatting, managing, search, sessions, tagging


def install(app: Flask) -> None:
    formatting.install(app)
    for module in (browsing, search, tagging, managing, sessions):
        app.register_blueprint(module.blueprint)
