"""The Celery queue on which a site sends tasks, read in order and without loss.

Celery's own consumer takes a message off its list before it notes it as unacknowledged, so a worker
that dies in between loses it. Here a message stays where it is until it has been dealt with.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kombu.connection import Connection
from kombu.exceptions import KombuError
from redis import RedisError

from indexer.errors import Refused, Unavailable

NAME = "tagrank"
_SOCKET_SECONDS = 5


class Waiting(NamedTuple):
    key: str
    envelope: bytes


class Queue:
    def __init__(self, channel: Any) -> None:
        self._channel = channel
        # Celery keeps a list for each priority, and the most urgent has the plain name.
        self._keys = [f"{NAME}{channel.sep}{n}" if n else NAME for n in channel.priority_steps]

    def first(self) -> Waiting | None:
        asking = self._channel.client.pipeline(transaction=False)
        for key in self._keys:
            asking.lindex(key, -1)
        heads = zip(self._keys, asking.execute(), strict=True)
        return next((Waiting(*head) for head in heads if head[1] is not None), None)

    def acknowledge(self, message: Waiting) -> None:
        self._channel.client.lrem(message.key, -1, message.envelope)

    def decode(self, waiting: Waiting) -> tuple[Any, Any, Any]:
        """The task's name, arguments and keywords, in either version of Celery's protocol."""
        try:
            message = self._channel.Message(json.loads(waiting.envelope), channel=self._channel)
            message.accept = {"application/json"}
            body = message.decode()
            if "task" in message.headers:
                return message.headers["task"], body[0], body[1]
            return body["task"], body.get("args"), body.get("kwargs")
        except Exception:
            raise Refused("It is no Celery task in JSON.") from None


@contextmanager
def opening(url: str) -> Iterator[Queue]:
    """Raises Unavailable when Redis fails, at any time."""
    patience = {"socket_timeout": _SOCKET_SECONDS, "socket_connect_timeout": _SOCKET_SECONDS}
    try:
        with Connection(url, transport_options=patience | {"max_retries": 0}) as connection:
            if connection.transport.driver_type != "redis":
                raise Unavailable("A site's tasks need Redis as the broker.")
            yield Queue(connection.default_channel)
    except (KombuError, RedisError) as error:
        raise Unavailable(f"The broker is unavailable: {error}") from error
