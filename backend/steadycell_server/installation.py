"""A database and its data folder carry the same id, and neither is used with another.

Otherwise clean-up would take every file for a stray once the database had been lost or mistyped,
and a worker or a backup without the shared volume would find no file for any row.
"""

import json

from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell.files import write_file
from steadycell_server.database import Row
from steadycell_server.datasets.models import Dataset
from steadycell_server.site import Site
from steadycell_server.storage import Storage

FORMAT_VERSION = 1


class Installation(Row):
    __tablename__ = "installation"


def pair(site: Site) -> None:
    """Join a new database and a new folder, and refuse any two that do not belong together."""
    with site.db.write() as db:
        own_id = database_id(db)
        is_new = not (db.scalar(select(Dataset.id)) or site.storage.stored_ids())
    if is_new and _folder_id(site.storage) is None:
        mark_folder(site.storage, own_id)
    with site.db.read() as db:
        require_paired(db, site.storage)


def database_id(db: Session) -> str:
    """Made on first use."""
    if (row := db.scalar(select(Installation))) is None:
        db.add(row := Installation())
        db.flush()
    return row.id


def mark_folder(storage: Storage, own_id: str) -> None:
    write_file(storage.installation, json.dumps({"version": FORMAT_VERSION, "id": own_id}).encode())


def require_paired(db: Session, storage: Storage) -> None:
    if db.scalar(select(Installation.id)) != _folder_id(storage):
        raise InputError(
            f"The data folder {storage.root} does not belong to this database. Check "
            "STEADYCELL_DATABASE_URL, STEADYCELL_DATA_DIR and the volume. If either was lost, "
            "restore a backup into a new database and a new folder."
        )


def _folder_id(storage: Storage) -> str | None:
    path = storage.installation
    return json.loads(path.read_bytes())["id"] if path.exists() else None
