"""The three steps of a job, through the same functions that the library calls."""

import time
from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell import records
from steadycell.analyses import shape
from steadycell.analyses.parameters import BaseParameters, parse_parameters
from steadycell.context import Context
from steadycell_server.database import new_id
from steadycell_server.jobs import state, summaries
from steadycell_server.jobs.checks import check
from steadycell_server.jobs.models import Job
from steadycell_server.storage import size_of
from steadycell_server.work.models import Work
from steadycell_worker.inputs import inputs_of
from steadycell_worker.step import Commit, Step

# A client that has fetched a summary may ask for its tables a little later.
_REPLACED_SUMMARY_SECONDS = 300
_last_prepared: dict[Path, shape.Job] = {}


def prepare(step: Step) -> Commit:
    site, (job, parameters) = step.site, job_of(step)
    if job.algorithm is None:
        check(site, job.analysis, parameters, job.by_role, job.tissue)
        forget_prepared()
        context = context_of(step, job)
        prepared = shape.prepare(job.analysis, inputs_of(site, job), parameters, context)
        step.checkpoint()
        records.save(prepared, site.storage.prepared(job.id))
    else:
        prepared = prepared_of(step, job)
    with site.db.read() as db:
        missing = set(range(parameters.n_draws)) - state.planned_draws(db, job.id)
    blocks = shape.plan_blocks(prepared, parameters, min(missing, default=parameters.n_draws))
    size = size_of(site.storage.job(job.id))

    def commit(db: Session, work: Work) -> None:
        row = db.get_one(Job, job.id)
        row.bytes = size
        state.add_blocks(db, row, blocks)

    return commit


def run_block(step: Step) -> Commit:
    job, parameters = job_of(step)
    indices, path = step.work.details["draws"], step.site.storage.block(job.id, step.work.id)
    draws = shape.run_block(prepared_of(step, job), parameters, indices)
    step.checkpoint()
    records.save(draws, path)
    size = path.stat().st_size
    return lambda db, work: state.finish_block(db, db.get_one(Job, job.id), len(indices), size)


def summarise(step: Step) -> Commit:
    storage, (job, parameters) = step.site.storage, job_of(step)
    prepared = prepared_of(step, job)
    started = time.monotonic()
    finished = select(Work.id).filter_by(job_id=job.id, kind="block", status="done")
    with step.site.db.read() as db:
        blocks = [storage.block(job.id, block) for block in db.scalars(finished)]
    draws = {index: draw for path in blocks for index, draw in records.load(path).items()}
    result = shape.summarise(prepared, parameters, draws)
    step.checkpoint()
    folder = storage.summary(job.id, new_id())
    summaries.store(result, folder)
    seconds = time.monotonic() - started
    storage.remove(*_long_replaced(folder.parent, job.result_id))
    size = size_of(storage.job(job.id))
    if not result.partial:
        step.afterwards.extend(partial(summaries.csv_path, folder, name) for name in result.tables)

    def commit(db: Session, work: Work) -> None:
        row = db.get_one(Job, job.id)
        row.bytes = size
        state.finish_summary(row, job, folder.name, result, seconds)

    return commit


def job_of(step: Step) -> tuple[Job, BaseParameters]:
    job = step.load(Job, step.work.job_id)
    state.require_current(job)
    return job, parse_parameters(job.analysis, job.parameters)


def context_of(step: Step, job: Job) -> Context:
    def ids(*roles: str) -> list[str]:
        return [job.by_role[role].dataset_id for role in roles if role in job.by_role]

    return step.context(*ids("cells", "cells_b"), bulks=ids("bulk", "bulk_b"))


def prepared_of(step: Step, job: Job) -> shape.Job:
    path = step.site.storage.prepared(job.id)
    if path not in _last_prepared:
        forget_prepared()
        # The analysis's module defines the records that the file holds.
        shape.steps_of(job.analysis)
        _last_prepared[path] = records.load(path)
    return _last_prepared[path]


def forget_prepared() -> None:
    """Before anything else that is large is loaded."""
    _last_prepared.clear()


def _long_replaced(summaries_folder: Path, current: str | None) -> list[Path]:
    """All that came before the last summary to have been stored some minutes ago."""
    files = summaries_folder.glob("*/result.json")
    stored = sorted((file.stat().st_mtime, file.parent) for file in files)
    old = [folder for at, folder in stored if at < time.time() - _REPLACED_SUMMARY_SECONDS]
    return [folder for folder in old[:-1] if folder.name != current]
