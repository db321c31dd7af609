"""Settings, each read from the environment variable TAGRANK_<NAME>."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_data_path

from indexer.errors import Refused


@dataclass(frozen=True)
class Settings:
    library: Path = field(default_factory=lambda: user_data_path("tagrank"))
    cache: Path = field(default_factory=lambda: user_cache_path("tagrank"))
    encoder: str | None = None
    threads: int | None = None
    batch_hours: int = 24
    # Addresses may hold passwords, so they stay out of the repr, and with it out of logs.
    database_url: str | None = field(default=None, repr=False)
    broker_url: str | None = field(default=None, repr=False)
    search_url: str | None = field(default=None, repr=False)
    search_api_key: str | None = field(default=None, repr=False)
    search_ca_certs: Path | None = None
    search_index: str | None = None
    storage_url: str | None = None
    sources: str | None = None
    sink_index: str | None = None
    webhook_url: str | None = field(default=None, repr=False)
    webhook_secret: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls, **overrides: Any) -> "Settings":
        values = {each.name: os.environ.get(variable(each.name)) for each in fields(cls)}
        values |= {name: value for name, value in overrides.items() if value is not None}
        return cls(**{name: _convert(name, value) for name, value in values.items() if value})


def variable(name: str) -> str:
    return f"TAGRANK_{name.upper()}"


def _convert(name: str, value: Any) -> Any:
    if name in ("library", "cache", "search_ca_certs"):
        return Path(value).expanduser().absolute()
    if name in ("batch_hours", "threads"):
        if not str(value).isdecimal() or int(value) == 0:
            raise Refused(f"{variable(name)} must be a whole number above 0, not {value!r}.")
        return int(value)
    return value
