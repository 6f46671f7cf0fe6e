"""Removing what has been abandoned, has expired, or can be made again. It runs every hour."""

import time
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select, update

from steadycell_server.accounts.credentials import DAY
from steadycell_server.accounts.models import Credential, SignInAttempt
from steadycell_server.datasets.models import Dataset
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.site import Site
from steadycell_server.storage import size_of
from steadycell_server.uploads import service as uploads
from steadycell_server.uploads.models import Upload
from steadycell_server.work.models import UNFINISHED, Work, Worker

# A file is written before the row that points to it, so a young one is never taken for a stray.
_STRAY_SECONDS = 3600
_REUSED_SECONDS = 14 * DAY
_REUSED_KINDS = ("view", "bulk_check")


def clean_up(site: Site) -> None:
    _expire_uploads(site)
    _expire_rows(site)
    _remove_strays(site)
    root = site.storage.root
    site.storage.remove(*_idle(site.storage.tmp.iterdir(), DAY))
    site.storage.remove(*_idle(root.glob("cache/*/*.npz"), _REUSED_SECONDS))


def _expire_uploads(site: Site) -> None:
    with site.db.read() as db:
        old = db.scalars(select(Upload.id).where(Upload.created_at < time.time() - DAY)).all()
    uploads.discard(site, [id_ for id_ in old if _age(site.storage.upload(id_)) > DAY])


def _expire_rows(site: Site) -> None:
    now = time.time()
    with site.db.write() as db:
        db.execute(delete(Credential).where(Credential.expires_at < now))
        db.execute(delete(SignInAttempt).where(SignInAttempt.created_at < now - DAY))
        db.execute(delete(Worker).where(Worker.seen_at < now - DAY))
        # Finished blocks stay: they are the record of which draws a job has.
        db.execute(
            delete(Work).where(
                Work.kind != "block",
                Work.finished_at < now - DAY,
                Work.kind.not_in(_REUSED_KINDS) | (Work.finished_at < now - _REUSED_SECONDS),
            )
        )


def _remove_strays(site: Site) -> None:
    storage = site.storage
    # The rows are read in one write, so that they agree with each other.
    with site.db.write() as db:
        datasets = db.execute(select(Dataset.id, Dataset.reading, Dataset.added)).all()
        jobs = db.execute(select(Job.id, Job.result_id)).all()
        inputs = db.execute(select(JobInput.reading, JobInput.added)).all()
        unfinished = select(Work.id).where(Work.kind == "annotate", Work.status.in_(UNFINISHED))
        answers = select(Work.id).where(Work.kind.in_(("view", "export")))
        others = [*db.scalars(unfinished), *db.scalars(answers), *db.scalars(select(Upload.id))]
    in_use = {name for row in (*datasets, *jobs, *inputs) for name in row} | set(others)
    patterns = (
        *("datasets/*", "datasets/*/readings/*", "datasets/*/added/*", "datasets/*/tables/*"),
        *("jobs/*", "jobs/*/summaries/*", "jobs/*/requested/*", "cache/*", "uploads/*"),
    )
    for pattern in patterns:
        strays = [path for path in storage.root.glob(pattern) if not _is_used(path, in_use)]
        storage.remove(*_idle(strays, _STRAY_SECONDS))

    for model, rows, folder in ((Dataset, datasets, storage.dataset), (Job, jobs, storage.job)):
        sizes = {row.id: size_of(folder(row.id)) for row in rows}
        with site.db.write() as db:
            for id_, size in db.execute(select(model.id, model.bytes)).all():
                if sizes.get(id_, size) != size:
                    db.execute(update(model).filter_by(id=id_).values(bytes=sizes[id_]))


def _is_used(path: Path, in_use: Container[str | None]) -> bool:
    return all(name in in_use for name in path.stem.split("-"))


def _idle(paths: Iterable[Path], seconds: float) -> list[Path]:
    return [path for path in paths if _age(path) > seconds]


def _age(path: Path) -> float:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime
    return float("inf")
