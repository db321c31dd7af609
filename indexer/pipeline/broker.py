"""Wakes Celery workers.

A message carries no work, since the catalog knows what is owed and what is most urgent. So one
that is lost, late or repeated does no harm, and an upload never queues behind an import.
"""

import logging
import time

from celery import Celery
from kombu.connection import Connection
from kombu.exceptions import OperationalError

from indexer.errors import Unavailable

TASK = "tagrank.work"
TIMEOUT_SECONDS = 2
# More would wake nobody sooner. Letting them expire instead would need the clocks to agree.
MAX_MESSAGES = 64

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, url: str, library_id: str) -> None:
        self.app = Celery("tagrank", broker=url, set_as_current=False)
        self.app.conf.update(
            task_default_queue=f"tagrank-{library_id}",
            task_ignore_result=True,
            task_publish_retry=False,
            accept_content=["json"],
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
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
        self._quiet_until = 0.0

    def wake(self) -> None:
        """Never fails, and does not make every upload wait for a broker that is down."""
        if time.monotonic() < self._quiet_until:
            return
        try:
            with self._connect() as connection:
                if self._waiting(connection) < MAX_MESSAGES:
                    self.app.send_task(TASK, connection=connection)
        except (Unavailable, OperationalError) as error:
            self._quiet_until = time.monotonic() + TIMEOUT_SECONDS
            log.warning("%s The work is kept for later.", error)

    def ping(self) -> None:
        self._connect().release()

    def _waiting(self, connection: Connection) -> int:
        queue = self.app.amqp.queues[self.app.conf.task_default_queue]
        declare = connection.ensure(connection, queue.queue_declare, max_retries=0)
        return declare(channel=connection.default_channel).message_count

    def _connect(self) -> Connection:
        connection = self.app.connection_for_write(transport_options={"max_retries": 0})
        try:
            return connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            connection.release()
            raise Unavailable(f"The broker is unavailable: {error}") from error
