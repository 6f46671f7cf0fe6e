"""Commands for whoever runs a shared server. Their settings come from STEADYCELL_ variables."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadycell.errors import InputError
from steadycell_cli.serve import DataDir, Host, Port

if TYPE_CHECKING:
    from steadycell_server.settings import Settings
    from steadycell_server.site import Site

app = typer.Typer()
command = partial(app.command, rich_help_panel="Running a shared server")


@command()
def web(host: Host = None, port: Port = None, data_dir: DataDir = None) -> None:
    """Start the dashboard and the REST API, with accounts and without workers."""
    settings = _shared_settings(host=host, port=port, data_dir=data_dir)
    from steadycell_cli.hosting import serve_web

    with _database_errors():
        serve_web(settings)


@command()
def worker(data_dir: DataDir = None) -> None:
    """Start one worker. Run one for each core, on any machine that has the data folder."""
    from steadycell_worker.app import run_worker

    run_worker(_shared_settings(data_dir=data_dir))


@command(hidden=True)
def worker_health() -> None:
    """Fail unless a worker on this machine has reported lately: a container's health check."""
    from steadycell_server.work.leases import has_live_worker_here

    with _site(None, migrated=False) as site, site.db.read() as db:
        if not has_live_worker_here(db, site.settings):
            raise InputError("No worker on this machine has reported lately.")


@command()
def invite(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="Make an administrator.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Make an account, and print the link at which its user chooses a password."""
    from steadycell_server.accounts import users

    with _site(data_dir) as site, site.db.write() as db:
        link = users.new_password_link(db, site.settings, users.create(db, name, admin=admin))
    typer.echo(link)


@command()
def reset_password(name: str, data_dir: DataDir = None) -> None:
    """Print a link at which a user chooses a new password."""
    from steadycell_server.accounts import users

    with _site(data_dir) as site, site.db.write() as db:
        link = users.new_password_link(db, site.settings, users.named(db, name))
    typer.echo(link)


@command()
def backup(folder: Path, data_dir: DataDir = None) -> None:
    """Copy all accounts, data sets and results into a new folder. The server may be running."""
    from steadycell_server.admin.backup import back_up

    with _site(data_dir, migrated=False) as site:
        back_up(site, folder)
    typer.echo(f"The backup is in {folder}.")


@command()
def restore(folder: Path, data_dir: DataDir = None) -> None:
    """Fill a new, stopped server from a backup."""
    from steadycell_server.admin import backup

    with _site(data_dir, migrated=False) as site:
        backup.restore(site, folder)
    typer.echo(f"Restored {folder}.")


@command()
def warm() -> None:
    """Compile the numerical kernels now, so that no user waits for it."""
    from steadycell.warm import warm_up

    warm_up()


def _shared_settings(**options: object) -> "Settings":
    from steadycell_server.settings import load_settings

    settings = load_settings(accounts=True, **options)
    if settings.broker_url is None:
        raise InputError(
            "Set STEADYCELL_BROKER_URL to the address of Redis. To run on one machine without "
            "it, use 'steadycell serve'."
        )
    return settings


@contextmanager
def _site(data_dir: Path | None, migrated: bool = True) -> Iterator["Site"]:
    from steadycell_server.installation import pair
    from steadycell_server.schema import migrate
    from steadycell_server.settings import load_settings
    from steadycell_server.site import Site

    with _database_errors():
        site = Site(load_settings(data_dir=data_dir))
        if migrated:
            migrate(site.db)
            pair(site)
        yield site


@contextmanager
def _database_errors() -> Iterator[None]:
    from sqlalchemy.exc import ArgumentError, OperationalError

    from steadycell_server.errors import RefusalError

    try:
        yield
    except RefusalError as error:
        raise InputError(str(error)) from None
    except ArgumentError:
        raise InputError("STEADYCELL_DATABASE_URL is not a database's address.") from None
    except OperationalError as error:
        raise InputError(f"The database cannot be used: {error.orig}") from None
