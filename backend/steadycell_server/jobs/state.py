"""How a job moves on. Each function runs inside a write transaction.

    queued → running → done;  either of the first two → cancelled or failed

A job is done when a summary of all its draws, under its present parameters, has been stored.
"""

import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from steadycell.analyses import ALGORITHM_VERSION
from steadycell.analyses.parameters import BaseParameters
from steadycell.errors import InputError
from steadycell.result import Result
from steadycell_server.database import after_commit
from steadycell_server.jobs.models import ACTIVE, Job
from steadycell_server.site import Site
from steadycell_server.work.models import UNFINISHED, Work
from steadycell_server.work.queue import LONG_NONZERO, enqueue

# Partial summaries rest this many times as long as the last one took, to leave time for blocks.
_REST_AFTER_SUMMARY = 10


def is_large(job: Job) -> bool:
    return sum(item.dataset.n_nonzero for item in job.inputs if "cells" in item.role) > LONG_NONZERO


def require_current(job: Job) -> None:
    if job.algorithm not in (None, ALGORITHM_VERSION):
        raise InputError(
            "This job was started by a version of steadycell that computes differently. Its "
            "tables stay as they are; for anything more, run it again."
        )


def ask_to_prepare(db: Session, job: Job) -> None:
    """A prepare fits the job unless that has been done, and plans the blocks that it lacks."""
    if not _has(db, job, "prepare", "waiting"):
        enqueue(db, "prepare", job.owner_id, job_id=job.id, long=is_large(job))


def ask_for_summary(db: Session, job: Job) -> None:
    if not _has(db, job, "summary", "waiting"):
        enqueue(db, "summary", job.owner_id, job_id=job.id)


def planned_draws(db: Session, job_id: str) -> set[int]:
    planned = select(Work.details).where(
        Work.job_id == job_id, Work.kind == "block", Work.status != "failed"
    )
    return {index for details in db.scalars(planned) for index in details["draws"]}


def add_blocks(db: Session, job: Job, blocks: Sequence[Sequence[int]]) -> None:
    planned = planned_draws(db, job.id)
    for position, block in enumerate(blocks, 1):
        if draws := [index for index in block if index not in planned]:
            details = {"draws": draws}
            enqueue(db, "block", job.owner_id, job_id=job.id, position=position, details=details)
    job.algorithm, job.revision = ALGORITHM_VERSION, job.revision + 1
    job.paced_from, job.paced_draws, job.expected_at = time.time(), job.draws_done, None
    if job.draws_done == job.draws_total:
        ask_for_summary(db, job)


def finish_block(db: Session, job: Job, n_draws: int, size: int) -> None:
    now = time.time()
    job.draws_done, job.bytes = job.draws_done + n_draws, job.bytes + size
    job.revision += 1
    pace = (now - job.paced_from) / (job.draws_done - job.paced_draws)
    job.expected_at = now + pace * (job.draws_total - job.draws_done)
    early = now < job.summary_due_at or _has(db, job, "summary", "running")
    if job.draws_done == job.draws_total or not early:
        ask_for_summary(db, job)


def finish_summary(job: Job, seen: Job, result_id: str, result: Result, seconds: float) -> None:
    """`seen` is the job as the summary found it. One that was overtaken is dropped."""
    if seen.revision < job.result_revision:
        return
    job.result_id, job.result_revision, job.headline = result_id, seen.revision, result.headline
    job.summary_due_at = time.time() + _REST_AFTER_SUMMARY * seconds
    job.revision += 1
    if job.status in ACTIVE and seen.parameters == job.parameters and not result.partial:
        job.status, job.error, job.finished_at = "done", None, time.time()


def change(db: Session, job: Job, parameters: BaseParameters, drawing: bool) -> None:
    """Take new parameters, and draw what is missing if `drawing`."""
    values = parameters.model_dump(mode="json")
    if values == job.parameters and not drawing:
        return
    job.parameters, job.draws_total = values, parameters.n_draws
    if drawing:
        ask_to_prepare(db, job)
    elif job.draws_done:
        ask_for_summary(db, job)
    if job.status not in ACTIVE and (drawing or job.draws_done == job.draws_total):
        job.status, job.error = "queued" if drawing else "running", None
        job.finished_at = job.expected_at = None


def stop(db: Session, job: Job, status: str, error: str | None = None) -> None:
    """Work under way loses its claim, and notices at its next checkpoint."""
    job.status, job.error, job.finished_at = status, error, time.time()
    job.revision += 1
    db.execute(
        delete(Work).where(
            Work.job_id == job.id, Work.kind.in_(("prepare", "block")), Work.status.in_(UNFINISHED)
        )
    )
    if status == "cancelled" and job.draws_done:
        ask_for_summary(db, job)


def remove(db: Session, site: Site, job: Job) -> None:
    db.execute(delete(Job).filter_by(id=job.id))
    after_commit(db, partial(site.storage.remove, site.storage.job(job.id)))


def _has(db: Session, job: Job, kind: str, status: str) -> bool:
    return bool(db.scalar(select(Work.id).filter_by(job_id=job.id, kind=kind, status=status)))
