"""Celery, as the web process and the workers both set it up. Its one message means "look"."""

import logging
import sqlite3
from contextlib import closing

from celery import Celery
from kombu.exceptions import OperationalError
from kombu.transport import sqlalchemy as sqlite_transport

from steadycell_server.database import sqlite_url
from steadycell_server.site import Site

WAKE_UP = "steadycell.wake_up"
_QUEUE = "steadycell"
_log = logging.getLogger(__name__)

# The transport takes this from its class, and has no option for it.
sqlite_transport.Transport.polling_interval = 0.1


def celery_app(site: Site) -> Celery:
    url = site.settings.broker_url
    broker = url or f"sqla+{sqlite_url(site.storage.broker)}"
    app = Celery("steadycell", broker=broker, set_as_current=False)
    app.conf.update(
        task_default_queue=_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        accept_content=["json"],
        worker_pool="solo",
        worker_concurrency=1,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if url and url.startswith("redis"):
        app.conf.broker_transport_options = {"socket_timeout": 10, "socket_connect_timeout": 3}
    return app


def renew_embedded_broker(site: Site) -> None:
    """Start from an empty file, as the transport never prunes, and declare the queue now, as
    workers that do so together race."""
    for path in site.storage.broker.parent.glob(f"{site.storage.broker.name}*"):
        path.unlink()
    with closing(sqlite3.connect(site.storage.broker)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    with celery_app(site).connection_for_write() as broker:
        broker.default_channel.queue_declare(_QUEUE)


def answers(site: Site) -> bool:
    with celery_app(site) as app, app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except OperationalError:
            return False
    return True


def wake_up(app: Celery) -> bool:
    """False if the broker is away. Nothing is lost then: the dispatcher will try again."""
    try:
        with app.pool.acquire(block=True) as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(WAKE_UP, connection=connection)
    except Exception as error:
        _log.warning("The broker cannot be reached (%s)", type(error).__name__)
        return False
    return True
