"""The database's tables, and Alembic's migrations between their versions.

After changing a model, draft a migration with `python -m steadycell_server.schema "What changed"`.
"""

import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

import steadycell_server.accounts.models
import steadycell_server.datasets.models
import steadycell_server.installation
import steadycell_server.jobs.models
import steadycell_server.sharing.models
import steadycell_server.uploads.models
import steadycell_server.work.models  # noqa: F401
from steadycell.errors import InputError
from steadycell_server.database import Database, Row

METADATA = Row.metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "steadycell_server:migrations")
    return config


def migrate(database: Database) -> None:
    """Bring the tables up to date. Processes that start together take turns."""
    with database.write() as db:
        upgrade(db.connection(), "head")


def upgrade(connection: Connection, revision: str) -> None:
    try:
        command.upgrade(alembic_config(connection), revision)
    except CommandError:
        raise InputError("These data were stored by a newer steadycell. Install that.") from None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder, "db")).write() as draft:
        upgrade(draft.connection(), "head")
        command.revision(alembic_config(draft.connection()), sys.argv[1], autogenerate=True)
