"""Keeping a claim, losing it, and what a failure means for the job or data set behind it."""

import logging
import socket
import time

from sqlalchemy import ColumnElement, delete, select, true
from sqlalchemy.orm import Session

from steadycell_server.datasets.models import Dataset
from steadycell_server.jobs import state
from steadycell_server.jobs.models import ACTIVE, Job, JobInput
from steadycell_server.settings import Settings
from steadycell_server.work.models import Work, Worker
from steadycell_server.work.queue import is_alive

MAX_DEATHS = 3
_log = logging.getLogger(__name__)


def worker_name(process_id: int) -> str:
    return f"{process_id}@{socket.gethostname()}"


def has_live_worker_here(db: Session, settings: Settings) -> bool:
    here = Worker.id.endswith(f"@{socket.gethostname()}", autoescape=True)
    return db.scalar(select(Worker.id).where(here, is_alive(settings))) is not None


def still_held(db: Session, claimed: Work) -> Work | None:
    """The row, if this attempt is the current one. Only then may it commit."""
    work = db.get(Work, claimed.id)
    return work if work and work.status == "running" and work.attempt == claimed.attempt else None


def renew(db: Session, settings: Settings, worker: str, claimed: Work | None) -> bool:
    """Report that a worker lives. False if it has lost `claimed`, or that was cancelled."""
    db.merge(Worker(id=worker, seen_at=time.time()))
    work = claimed and still_held(db, claimed)
    if work:
        work.lease_until = time.time() + settings.lease_seconds
    return work is not None


def release(db: Session, work: Work) -> None:
    """Hand the row back, after a mishap that was no fault of its own."""
    work.status = "waiting"


def fail(db: Session, work: Work, cause: str) -> None:
    work.status, work.finished_at, work.error = "failed", time.time(), cause
    if work.kind == "read":
        dataset = db.get_one(Dataset, work.dataset_id)
        dataset.status, dataset.error = "failed", cause
        waiting = select(Job).join(JobInput).where(JobInput.reading == dataset.reading)
        for job in db.scalars(waiting.where(Job.status.in_(ACTIVE))).unique().all():
            state.stop(db, job, "failed", f"'{dataset.name}' could not be read. {cause}")
    elif work.kind in ("prepare", "block", "summary"):
        job = db.get_one(Job, work.job_id)
        if job.status in ACTIVE:
            state.stop(db, job, "failed", cause)


def has_expired() -> ColumnElement[bool]:
    return (Work.status == "running") & (Work.lease_until < time.time())


def recover_expired(db: Session) -> None:
    _recover(db, has_expired())


def recover_worker(db: Session, worker: str) -> None:
    """For a worker that is known to have died, so that its work need not wait out the lease."""
    _recover(db, Work.worker == worker)
    db.execute(delete(Worker).where(Worker.id == worker))


def release_all(db: Session) -> None:
    """When no worker can be running: their work goes back, through no fault of its own."""
    _recover(db, true(), died=False)
    db.execute(delete(Worker))


def _recover(db: Session, which: ColumnElement[bool], died: bool = True) -> None:
    for work_id in db.scalars(select(Work.id).where(Work.status == "running", which)).all():
        # A failure earlier in this loop may have taken the rest of its job with it.
        if (work := db.scalar(select(Work).where(Work.id == work_id))) is None:
            continue
        work.status, work.deaths = "waiting", work.deaths + died
        if died:
            _log.warning("%s lost its worker (%d of %d)", label(work), work.deaths, MAX_DEATHS)
        if work.deaths >= MAX_DEATHS:
            advice = "Use a smaller file" if work.kind == "read" else "Use fewer cells or genes"
            cause = (
                f"The worker died each of the {MAX_DEATHS} times it tried this, most likely "
                f"because it ran out of memory. {advice}, or ask for workers with more memory."
            )
            if work.kind == "read":
                cause += " If the file is small, it is damaged: copy or save it again."
            fail(db, work, cause)


def label(work: Work) -> str:
    """How the logs name a row."""
    subjects = {"job": work.job_id, "dataset": work.dataset_id, "work": work.id}
    return " ".join([work.kind, *(f"{name}={id_}" for name, id_ in subjects.items() if id_)])
