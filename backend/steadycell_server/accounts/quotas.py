"""Room on the disk, for one user and for the server."""

import shutil

from pydantic import ByteSize
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from steadycell_server.accounts.models import User
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import DiskFullError, TooLargeError
from steadycell_server.jobs.models import Job
from steadycell_server.site import Site
from steadycell_server.uploads.models import Upload


def used_bytes(db: Session, user_id: str) -> int:
    """An upload counts in full from its start. Cached fits do not count."""
    sums = (
        select(func.coalesce(func.sum(size), 0)).where(owner == user_id).scalar_subquery()
        for size, owner in (
            (Dataset.bytes, Dataset.owner_id),
            (Job.bytes, Job.owner_id),
            (Upload.length, Upload.owner_id),
        )
    )
    return int(sum(db.execute(select(*sums)).one()))


def quota_of(site: Site, user: User) -> int | None:
    if user.quota_bytes is not None:
        return user.quota_bytes
    return (site.settings.quota or None) if site.settings.accounts else None


def require_room(db: Session, site: Site, user: User, size: int = 0) -> None:
    quota = quota_of(site, user)
    if quota is not None and (used := used_bytes(db, user.id)) + size > quota:
        needs = f", and this needs {in_words(size)}" if size else ""
        raise TooLargeError(
            f"{in_words(used)} of your {in_words(quota)} of storage are in use{needs}. Delete "
            "data sets or results, or ask the administrator for more."
        )
    require_disk(site, size)


def free_bytes(site: Site) -> int:
    return shutil.disk_usage(site.storage.root).free - site.settings.min_free_disk


def require_disk(site: Site, size: int = 0) -> None:
    if size > free_bytes(site):
        raise DiskFullError


def in_words(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")
