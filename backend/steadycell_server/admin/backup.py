"""A backup is a folder: the stored files, and the rows as JSON that either database can take.

It can be made while the server runs. Stored files never change, and none is removed meanwhile.
"""

import json
import os
import shutil
from pathlib import Path

from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, inspect, select

from steadycell.errors import InputError
from steadycell.files import atomic_path
from steadycell.references.sources import cache_folder
from steadycell_server import installation
from steadycell_server.accounts.models import User
from steadycell_server.schema import METADATA, upgrade
from steadycell_server.site import Site
from steadycell_server.work.leases import release_all

FORMAT_VERSION = 1
_ROWS = "database.json"
_PASSING_TABLES = ("uploads", "workers", "sign_in_attempts", "installation", "alembic_version")
_UNFINISHED_FILES = shutil.ignore_patterns("added.lock", f".{'[0-9a-f]' * 32}-*")


def back_up(site: Site, folder: Path) -> None:
    """Unfinished uploads and cached fits are left out."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder for the backup.")
    with site.storage.lock("backup"):
        with site.db.write() as db:
            revision = MigrationContext.configure(db.connection()).get_current_revision()
            if revision is None:
                raise InputError(f"There is no server's data in {site.storage.root} to back up.")
            installation.require_paired(db, site.storage)
            stored = MetaData()
            stored.reflect(db.connection())
            tables = {
                name: [dict(row) for row in db.execute(select(table)).mappings()]
                for name, table in stored.tables.items()
                if name not in _PASSING_TABLES
            }
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("datasets", "jobs"):
            (folder / name).mkdir(mode=0o700)
            for row in tables[name]:
                _copy(site.storage.root / name / row["id"], folder / name / row["id"])
        _copy(cache_folder() / "facility", folder / "references")
    # Written last, so that a backup that was cut short is not taken for a whole one.
    files = (path for path in folder.rglob("*") if path.is_file())
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    rows = {"version": FORMAT_VERSION, "revision": revision, "tables": tables, "files": sizes}
    with atomic_path(folder / _ROWS) as path:
        path.touch(0o600)
        path.write_bytes(json.dumps(rows).encode())


def restore(site: Site, folder: Path) -> None:
    """Into an installation with no user yet. Jobs that were running carry on."""
    if not (folder / _ROWS).exists():
        raise InputError(f"{folder} is not a complete backup: it has no {_ROWS}.")
    backup = json.loads((folder / _ROWS).read_bytes())
    if backup["version"] > FORMAT_VERSION:
        raise InputError("This backup was made by a newer steadycell. Install that.")
    with site.db.read() as db:
        if inspect(db.connection()).has_table("users") and db.scalar(select(User.id)):
            raise InputError(
                "This server already has users, and restoring would overwrite their work. Use a "
                "new database and data folder."
            )
    _require_whole(folder, backup["files"])
    known = {row["id"] for name in ("datasets", "jobs") for row in backup["tables"][name]}
    if site.storage.stored_ids() - known:
        raise InputError(
            f"{site.storage.root} holds data sets or results that are not in this backup, and "
            "restoring would lose them. Use a new data folder."
        )
    for name in ("datasets", "jobs"):
        _copy(folder / name, site.storage.root / name)
    _copy(folder / "references", cache_folder() / "facility")

    with site.db.write() as db:
        connection, stored = db.connection(), MetaData()
        # The rows go into the tables as they were then, and are migrated from there.
        METADATA.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")
        upgrade(connection, backup["revision"])
        stored.reflect(connection)
        for table in stored.sorted_tables:
            if rows := backup["tables"].get(table.name):
                connection.execute(table.insert(), rows)
        upgrade(connection, "head")
        release_all(db)
        installation.mark_folder(site.storage, installation.database_id(db))


def _require_whole(folder: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder} is not a complete backup: {name} is missing or cut short.")


def _copy(source: Path, target: Path) -> None:
    if source.exists():
        shutil.copytree(
            source, target, ignore=_UNFINISHED_FILES, copy_function=_copy_file, dirs_exist_ok=True
        )


def _copy_file(source: str, target: str) -> None:
    """On the disk before the rows that vouch for it."""
    with Path(shutil.copy2(source, target)).open("ab") as file:
        os.fsync(file.fileno())
