"""Wakes Celery workers. Each stage has a task and a queue of its own.

A message carries no work, since the catalog knows what is owed and what is most urgent. So one
that is lost, late or repeated does no harm, and an upload never queues behind an import.
"""

import logging
import threading
import time
from collections.abc import Iterable

from celery import Celery
from kombu.connection import Connection
from kombu.exceptions import OperationalError

from indexer.catalog.jobs import Stage
from indexer.errors import Unavailable

TIMEOUT_SECONDS = 2
# More would wake nobody sooner. Letting them expire instead would need the clocks to agree.
MAX_MESSAGES = 2

log = logging.getLogger(__name__)


def task_name(stage: Stage) -> str:
    return f"tagrank.{stage}"


class Broker:
    def __init__(self, url: str, library_id: str) -> None:
        self._library_id = library_id
        self.app = Celery("tagrank", broker=url, set_as_current=False)
        self.app.conf.update(
            task_ignore_result=True,
            task_publish_retry=False,
            accept_content=["json"],
            worker_prefetch_multiplier=1,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={
                "socket_timeout": TIMEOUT_SECONDS,
                "socket_connect_timeout": TIMEOUT_SECONDS,
                # An acknowledgement that timed out would keep its place in the prefetch for good.
                "ack_emulation": False,
            },
        )
        self._sending = threading.Lock()
        self._connection: Connection | None = None
        self._quiet_until = 0.0
        self._is_away = False

    def queue_name(self, stage: Stage) -> str:
        return f"tagrank-{self._library_id}-{stage}"

    def wake(self, stages: Iterable[Stage]) -> None:
        """Never fails, and does not keep trying a broker that is down."""
        with self._sending:
            if time.monotonic() < self._quiet_until:
                return
            try:
                for stage in stages:
                    self._connection = self._connection or self._connect()
                    self._send(self._connection, stage)
                    self._is_away = False
            except (Unavailable, OperationalError) as error:
                self._disconnect()
                self._quiet_until = time.monotonic() + TIMEOUT_SECONDS
                if not self._is_away:
                    log.warning("Workers go on without the broker, a little later: %s", error)
                self._is_away = True

    def ping(self) -> None:
        self._connect().release()

    def _send(self, connection: Connection, stage: Stage) -> None:
        queue = self.app.amqp.queues[self.queue_name(stage)]

        def count() -> int:
            return queue.queue_declare(channel=connection.default_channel).message_count

        if connection.ensure(connection, count, max_retries=0)() < MAX_MESSAGES:
            self.app.send_task(task_name(stage), queue=queue, connection=connection)

    def _connect(self) -> Connection:
        connection = self.app.connection_for_write(transport_options={"max_retries": 0})
        try:
            return connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            connection.release()
            raise Unavailable(f"The broker is unavailable: {error}") from error

    def _disconnect(self) -> None:
        if self._connection:
            # Without a farewell, for which a frozen broker would have it wait.
            self._connection.collect()
            self._connection = None
