"""The kind of blueprint that every part of the API uses."""

from flask_smorest import Blueprint

from webui.parsing import parser


class ApiBlueprint(Blueprint):
    ARGUMENTS_PARSER = parser

    def __init__(self, name: str, description: str) -> None:
        super().__init__(f"api_{name}", __name__, description=description)
