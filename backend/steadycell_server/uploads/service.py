"""Uploads from their first byte until a data set takes them."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fastapi import UploadFile
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell.io.limits import MAX_FILES
from steadycell_server.accounts.models import User
from steadycell_server.accounts.quotas import in_words, require_room
from steadycell_server.database import Json, new_id
from steadycell_server.errors import ConflictError, NotFoundError, TooLargeError, TooManyError
from steadycell_server.site import Site
from steadycell_server.uploads.models import Upload

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*]')
_MAX_DEPTH = 6
_MAX_PART_BYTES = 200


def begin(site: Site, user: User, name: str, length: int) -> Upload:
    require_size(site, length)
    upload = Upload(id=new_id(), owner_id=user.id, name=name[-1000:], length=length)
    with site.db.write() as db:
        require_room(db, site, user, length)
        unused = select(func.count()).where(Upload.owner_id == user.id)
        if db.execute(unused).scalar_one() >= 2 * MAX_FILES:
            raise TooManyError("You have too many unfinished uploads. They expire after a day.")
        db.add(upload)
        site.storage.upload(upload.id).touch()
    return upload


def require_size(site: Site, size: int) -> None:
    if size > site.settings.max_upload:
        raise TooLargeError(
            f"This upload holds {in_words(min(size, 2**62))}, and the limit is "
            f"{in_words(site.settings.max_upload)}. Compress it, or keep only the counts."
        )


def find(db: Session, site: Site, user: User, upload_id: str) -> Upload:
    upload = db.scalar(select(Upload).filter_by(id=upload_id, owner_id=user.id))
    if upload is None or not site.storage.upload(upload.id).exists():
        raise NotFoundError("There is no such upload. It may have expired: send the file again.")
    return upload


def received(site: Site, upload: Upload) -> int:
    return site.storage.upload(upload.id).stat().st_size


def discard(site: Site, upload_ids: Sequence[str]) -> None:
    with site.db.write() as db:
        db.query(Upload).filter(Upload.id.in_(upload_ids)).delete()
    for upload_id in upload_ids:
        for path in (site.storage.upload(upload_id), lock_path(site, upload_id)):
            path.unlink(missing_ok=True)


def lock_path(site: Site, upload_id: str) -> Path:
    return site.storage.upload(upload_id).with_suffix(".lock")


@contextmanager
def as_uploads(site: Site, user: User, files: Sequence[UploadFile]) -> Iterator[list[str]]:
    """Files of a multipart form as finished uploads. Those that the block leaves are dropped."""
    ids: list[str] = []
    try:
        for file in files:
            ids.append(begin(site, user, file.filename or "", file.size or 0).id)
            with site.storage.upload(ids[-1]).open("wb") as target:
                shutil.copyfileobj(file.file, target, 2**20)
                target.flush()
                os.fsync(target.fileno())
        yield ids
    finally:
        if ids:
            discard(site, ids)


def take(
    db: Session, site: Site, user: User, upload_ids: Sequence[str], folder: Path
) -> list[Json]:
    """Move finished uploads into `folder`. Returns `{name, path, bytes}` for each."""
    if not upload_ids:
        raise InputError("No file was sent. Give one as 'file', or a finished 'upload'.")
    if len(upload_ids) > MAX_FILES:
        raise InputError(f"There are more than {MAX_FILES:,} files. Send only the counts.")
    uploads = [find(db, site, user, upload_id) for upload_id in upload_ids]
    for upload in uploads:
        if received(site, upload) < upload.length:
            raise ConflictError(f"The upload of '{upload.name}' has not finished.")
    require_size(site, sum(upload.length for upload in uploads))
    paths = [safe_path(upload.name) for upload in uploads]
    _require_distinct(paths)
    for upload, path in zip(uploads, paths, strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        site.storage.upload(upload.id).rename(folder / path)
        lock_path(site, upload.id).unlink(missing_ok=True)
        db.delete(upload)
    return [
        {"name": upload.name or path, "path": path, "bytes": upload.length}
        for upload, path in zip(uploads, paths, strict=True)
    ]


def safe_path(name: str) -> str:
    """The user's name for a file, which readers need, as a path that stays inside its folder."""
    parts = [
        _UNSAFE.sub("_", part).encode()[-_MAX_PART_BYTES:].decode(errors="ignore").rstrip(". ")
        for part in re.split(r"[/\\]", name)
    ]
    return "/".join([part for part in parts if part][-_MAX_DEPTH:]) or "upload"


def _require_distinct(paths: list[str]) -> None:
    taken = {folder.as_posix().casefold() for path in paths for folder in Path(path).parents}
    for path in paths:
        if path.casefold() in taken:
            raise InputError(
                f"Two files are named '{path}'. Rename them, or send their folders as a zip file."
            )
        taken.add(path.casefold())
