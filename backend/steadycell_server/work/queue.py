"""Adding work, and choosing whose turn it is."""

import time
from typing import Any

from sqlalchemy import ColumnElement, Select, case, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from steadycell_server.accounts.models import User
from steadycell_server.database import after_commit, new_id
from steadycell_server.datasets.models import Dataset
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.settings import Settings
from steadycell_server.work.models import Kind, Work, Worker

# Fitting this many counts takes about ten seconds.
LONG_NONZERO = 20_000_000
_FIRST, _LAST = ("read", "summary"), ("prefit",)


def enqueue(db: Session, kind: Kind, owner_id: str, **columns: Any) -> Work:
    """Add a row. The workers are woken once it is committed."""
    work = Work(id=new_id(), kind=kind, owner_id=owner_id, status="waiting", **columns)
    db.add(work)
    after_commit(db, db.info["new_work"].set)
    return work


def claim(db: Session, settings: Settings, worker: str) -> Work | None:
    """Take the next row: reads and summaries first, then for the user served least recently.

    Among one user's jobs the earliest blocks go first, so a new job does not wait for an old one.
    """
    urgency = case((Work.kind.in_(_FIRST), 0), (Work.kind.in_(_LAST), 2), else_=1)
    in_turn = (
        _claimable(db, settings)
        .join(User, User.id == Work.owner_id)
        .order_by(urgency, User.served_at, Work.position, Work.created_at)
    )
    work_id = db.scalar(in_turn.limit(1))
    if work_id is None:
        return None
    work, now = db.get_one(Work, work_id), time.time()
    work.status, work.worker, work.attempt = "running", worker, work.attempt + 1
    work.lease_until = now + settings.lease_seconds
    db.get_one(User, work.owner_id).served_at = now
    if work.kind == "prepare" and (job := db.get_one(Job, work.job_id)).status == "queued":
        job.status, job.revision = "running", job.revision + 1
    return work


def anything_claimable(db: Session, settings: Settings) -> bool:
    return db.scalar(_claimable(db, settings).limit(1)) is not None


def is_alive(settings: Settings) -> ColumnElement[bool]:
    return Worker.seen_at > time.time() - settings.lease_seconds


def _claimable(db: Session, settings: Settings) -> Select[str]:
    waiting = select(Work.id).where(
        Work.status == "waiting", or_(Work.kind != "prepare", _may_start(settings))
    )
    n_workers = select(func.count()).where(is_alive(settings)).scalar_subquery()
    n_long = select(func.count()).where(Work.status == "running", Work.long).scalar_subquery()
    workers, long = db.execute(select(n_workers, n_long)).one()
    return waiting.where(~Work.long) if long >= max(workers - 1, 1) else waiting


def _may_start(settings: Settings) -> ColumnElement[bool]:
    """A job starts when its data sets have been read and its owner has a job to spare."""
    still_reading = exists().where(
        JobInput.job_id == Work.job_id,
        Dataset.id == JobInput.dataset_id,
        Dataset.reading == JobInput.reading,
        Dataset.status == "reading",
    )
    other = aliased(Job)
    running = select(func.count()).where(
        other.owner_id == Work.owner_id, other.status == "running", other.id != Work.job_id
    )
    return ~still_reading & (running.scalar_subquery() < settings.max_running_jobs)
