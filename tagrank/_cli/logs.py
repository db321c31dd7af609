"""Warnings go to standard error: as plain lines for people, or as JSON for a log collector."""

import logging
import os

from indexer.errors import Refused
from indexer.terminal import lines

_OURS = ("tagrank", "webui", "indexer", "tagger")


class _Plain(logging.Formatter):
    """Whoever logs, and whatever they quote, it cannot steer the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return lines(super().format(record))


def set_up_logging() -> None:
    style = os.environ.get("TAGRANK_LOG_FORMAT") or "text"
    level = (os.environ.get("TAGRANK_LOG_LEVEL") or "warning").upper()
    if style not in ("text", "json"):
        raise Refused(f"TAGRANK_LOG_FORMAT must be text or json, not {style!r}.")
    if level not in logging.getLevelNamesMapping():
        raise Refused(f"TAGRANK_LOG_LEVEL must be debug, info, warning or error, not {level!r}.")
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    if style == "json":
        from pythonjsonlogger.json import JsonFormatter

        fields = ["levelname", "name", "process", "message"]
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, timestamp=True))
    # Other libraries stay at warnings, since their details can hold addresses and passwords.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in _OURS:
        logging.getLogger(package).setLevel(level)
