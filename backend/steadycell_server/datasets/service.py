"""The life of a data set: made from uploads, read, read again and deleted."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell_server.accounts.models import User
from steadycell_server.accounts.quotas import require_room
from steadycell_server.database import Json, after_commit, new_id
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import ConflictError
from steadycell_server.jobs import state
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.site import Site
from steadycell_server.uploads import service as uploads
from steadycell_server.web.routing import MAX_NAME
from steadycell_server.work.models import Work
from steadycell_server.work.queue import enqueue

_LONG_READ_BYTES = 200 * 10**6
_EXAMPLE_FILES = {"cells": "cells.h5ad", "bulk": "bulk.csv"}


def create(
    db: Session,
    site: Site,
    user: User,
    kind: str,
    upload_ids: Sequence[str],
    name: str | None,
    options: Json,
) -> Dataset:
    dataset_id = new_id()
    files = uploads.take(db, site, user, upload_ids, site.storage.originals(dataset_id))
    name = name or _default_name(files)
    return _add(db, options, id=dataset_id, owner_id=user.id, kind=kind, name=name, files=files)


def example(db: Session, site: Site, user: User, kind: str) -> Dataset:
    """The user's copy. A worker simulates its file when it first reads it."""
    own = select(Dataset).filter_by(owner_id=user.id, kind=kind, example=True)
    if dataset := db.scalar(own):
        if dataset.status == "failed":
            read_again(db, site, dataset, {})
        return dataset
    require_room(db, site, user)
    files = [{"name": _EXAMPLE_FILES[kind], "path": _EXAMPLE_FILES[kind], "bytes": 0}]
    name = f"Example {kind} (simulated)"
    return _add(db, {}, owner_id=user.id, kind=kind, name=name, files=files, example=True)


def read_again(db: Session, site: Site, dataset: Dataset, options: Json) -> None:
    if dataset.status == "reading":
        raise ConflictError(f"'{dataset.name}' is being read. Wait until that has ended.")
    require_room(db, site, dataset.owner)
    dataset.status, dataset.error, dataset.reading = "reading", None, new_id()
    dataset.options = options
    db.execute(delete(Work).filter_by(dataset_id=dataset.id, kind="prefit"))
    _ask_to_read(db, dataset)


def require_ready(dataset: Dataset, *kinds: str) -> Dataset:
    if dataset.kind not in kinds:
        wanted = " or ".join(kinds).replace("_", " ")
        held = dataset.kind.replace("_", " ")
        raise InputError(f"'{dataset.name}' was uploaded as {held}, and this needs {wanted}.")
    if dataset.status == "failed":
        raise InputError(f"'{dataset.name}' could not be read. {dataset.error}")
    if dataset.status == "reading":
        raise StillReadingError(f"'{dataset.name}' is still being read. Try again in a moment.")
    return dataset


class StillReadingError(ConflictError):
    pass


def reading_folder(site: Site, dataset: Dataset) -> Path:
    return site.storage.reading(dataset.id, dataset.reading)


def top_level_names(dataset: Dataset) -> list[str]:
    """The files and folders that were uploaded, as one would give them on the command line."""
    return list(dict.fromkeys(PurePosixPath(file["path"]).parts[0] for file in dataset.files))


def dependent_jobs(db: Session, dataset: Dataset) -> Sequence[Job]:
    users = select(JobInput.job_id).filter_by(dataset_id=dataset.id)
    return db.scalars(select(Job).where(Job.id.in_(users)).order_by(Job.created_at.desc())).all()


def require_no_results(db: Session, dataset: Dataset) -> None:
    jobs = dependent_jobs(db, dataset)
    own = [f"'{job.name}'" for job in jobs if job.owner_id == dataset.owner_id]
    named = own[:10]
    if len(own) > len(named):
        named.append(f"{len(own) - len(named)} more of yours")
    if len(jobs) > len(own):
        named.append(f"{len(jobs) - len(own)} of other users")
    if named:
        raise ConflictError(
            f"Deleting '{dataset.name}' also deletes these results: {', '.join(named)}. "
            "To go ahead, ask again with with_results=true."
        )


def remove(db: Session, site: Site, dataset: Dataset) -> None:
    """Delete it with all that was derived from it: results, fits and checks."""
    for job in dependent_jobs(db, dataset):
        state.remove(db, site, job)
    db.execute(delete(Dataset).filter_by(id=dataset.id))
    after_commit(db, partial(remove_files, site, dataset.id))


def remove_files(site: Site, dataset_id: str) -> None:
    site.storage.remove(site.storage.dataset(dataset_id), *site.storage.caches_of(dataset_id))


def _add(db: Session, options: Json, **columns: object) -> Dataset:
    dataset = Dataset(options=options, **columns)
    dataset.bytes = sum(file["bytes"] for file in dataset.files)
    db.add(dataset)
    db.flush()
    _ask_to_read(db, dataset)
    return dataset


def _ask_to_read(db: Session, dataset: Dataset) -> None:
    long = sum(file["bytes"] for file in dataset.files) > _LONG_READ_BYTES
    enqueue(db, "read", dataset.owner_id, dataset_id=dataset.id, long=long)


def _default_name(files: list[Json]) -> str:
    """A single file's name, or the folder that several came in."""
    name = files[0]["name"]
    if len(files) > 1:
        tops = {PurePosixPath(file["path"]).parts[0] for file in files}
        name = tops.pop() if len(tops) == 1 else f"{name} and {len(files) - 1} more"
    return "".join(filter(str.isprintable, name))[:MAX_NAME].strip() or "upload"
