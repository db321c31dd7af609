"""The web app's own settings, each read from the environment variable TAGRANK_<NAME>."""

import os
from dataclasses import dataclass

from indexer.errors import Refused
from indexer.settings import variable


@dataclass(frozen=True)
class WebSettings:
    # Without accounts, ask for the first one in the browser, wherever the server listens.
    setup: bool = False
    # How many reverse proxies stand in front.
    proxies: int = 0
    allowed_hosts: tuple[str, ...] = ()

    @property
    def exposed(self) -> bool:
        """Whether these settings expect visitors from other machines."""
        return self.proxies > 0 or bool(self.allowed_hosts)

    @classmethod
    def from_environment(cls) -> "WebSettings":
        hosts = os.environ.get(variable("allowed_hosts"), "").lower().replace(",", " ").split()
        return cls(bool(_number("setup")), _number("proxies"), tuple(hosts))


def _number(name: str) -> int:
    value = os.environ.get(variable(name)) or "0"
    if not value.isdecimal():
        raise Refused(f"{variable(name)} must be a number, such as 0 or 1, not {value!r}.")
    return int(value)
