"""The web process: the one place where the API, the dashboard and the workers are put together."""

import errno
import gc
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from urllib.parse import quote

import typer
import uvicorn
from a2wsgi import WSGIMiddleware
from filelock import Timeout

from steadycell.errors import InputError
from steadycell_cli.supervisor import Supervisor
from steadycell_server.accounts import users
from steadycell_server.accounts.credentials import new_secret
from steadycell_server.installation import pair
from steadycell_server.logs import start_logging
from steadycell_server.schema import migrate
from steadycell_server.settings import LOOPBACK, Settings
from steadycell_server.site import Site
from steadycell_server.web.app import create_app
from steadycell_server.work import broker, leases
from steadycell_ui import create_app as create_dashboard

_DASHBOARD_THREADS = 16
_DASHBOARD_BODY_BYTES = 32 * 2**20


def serve_locally(settings: Settings) -> None:
    """The web process with workers of its own. Only one may use a data folder."""
    if "log_level" not in settings.model_fields_set and not settings.accounts:
        settings.log_level = "WARNING"
    site = Site(settings)
    with _alone(site), _listen(settings) as listener:
        token = None if settings.accounts else settings.token or new_secret()
        _set_up(site, token)
        if settings.database_url is None:
            with site.db.write() as db:
                leases.release_all(db)
        if settings.broker_url is None:
            broker.renew_embedded_broker(site)
        supervisor = Supervisor(site)

        def ready() -> None:
            _announce(settings, token)
            supervisor.start()

        try:
            _run(site, listener, ready)
        finally:
            supervisor.stop()


def serve_web(settings: Settings) -> None:
    """The web process alone, for a shared server whose workers are started apart."""
    site = Site(settings)
    with _listen(settings) as listener:
        _set_up(site, None)
        _run(site, listener, lambda: _announce(settings, None))


@contextmanager
def _alone(site: Site) -> Iterator[None]:
    lock = site.storage.lock("serve")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another steadycell is serving {site.storage.root}. Use its link, stop it, or choose "
            "another --data-dir."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _listen(settings: Settings) -> socket.socket:
    """If the default port is taken, any free one will do."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno != errno.EADDRINUSE or "port" in settings.model_fields_set:
            raise InputError(
                f"Cannot listen on {settings.host}, port {settings.port}: "
                f"{error.strerror}. Choose another --host or --port."
            ) from None
        listener = socket.create_server((settings.host, 0), family=family)
    # asyncio sets this only on sockets of its own making; without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings.port = listener.getsockname()[1]
    return listener


def _set_up(site: Site, token: str | None) -> None:
    start_logging(site.settings.log_level)
    site.keep_temporary_files()
    migrate(site.db)
    pair(site)
    with site.db.write() as db:
        users.set_start_token(db, token)


def _announce(settings: Settings, token: str | None) -> None:
    link = f"{settings.url}/" + (f"?token={quote(token, safe='')}" if token else "")
    typer.echo(f"steadycell is ready at {link}")
    if token:
        typer.echo(f"Your data are kept in {settings.data_dir}. Press Ctrl-C to stop.")
    if token and settings.host not in LOOPBACK:
        typer.echo(
            "Other machines can reach this server, and nothing is encrypted. On a network that "
            "you do not trust, leave --host out and use an SSH tunnel.",
            err=True,
        )


def _run(site: Site, listener: socket.socket, ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            # Later collections then skip all that the imports made, and stall no request.
            gc.freeze()
            ready()

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # Event streams end by themselves, and the signal is not raised again afterwards.
            site.stopping.set()
            self.should_exit = True

    dashboard = create_dashboard(site.settings.own_url, site.settings.root_path)
    dashboard.config["MAX_CONTENT_LENGTH"] = _DASHBOARD_BODY_BYTES
    config = uvicorn.Config(
        create_app(site, WSGIMiddleware(dashboard, workers=_DASHBOARD_THREADS)),  # type: ignore[arg-type]
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        # Longer than clients and proxies keep an idle connection, so that they close it first.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])
