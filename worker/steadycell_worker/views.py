"""Tables and files that are made from a job on request."""

from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from steadycell.files import atomic_path
from steadycell.views.queries import EXPORTS
from steadycell.views.study import Study
from steadycell_server.jobs import summaries
from steadycell_server.jobs.models import Job
from steadycell_server.work.models import Work
from steadycell_worker.inputs import cells_of, source_names
from steadycell_worker.jobs import context_of, job_of, prepared_of
from steadycell_worker.step import Commit, Step

# A user asks for one gene after another, and loading the counts takes longer than drawing it.
_last_viewed: dict[str, Study] = {}


def forget_viewed() -> None:
    _last_viewed.clear()


def make_view(step: Step) -> Commit:
    if step.work.job_id not in _last_viewed:
        forget_viewed()
    (job, fresh), name = _study(step), step.work.details["name"]
    study = _last_viewed.setdefault(job.id, fresh)
    study.parameters, study.context = fresh.parameters, fresh.context
    table = study.view(name, step.work.details["query"])
    path = step.site.storage.requested(job.id, step.work.id) / f"{name}.parquet"
    with atomic_path(path) as temporary:
        table.to_parquet(temporary, index=False)
    return _deliver(path, is_partial=False)


def make_export(step: Step) -> Commit:
    (job, study), name, values = _study(step), step.work.details["name"], step.work.details["query"]
    result = summaries.load(summaries.folder_of(step.site, job))
    query = EXPORTS[name](**values)
    path = step.site.storage.requested(job.id, step.work.id) / query.file_name
    study.export(name, values, result, path)
    return _deliver(path, is_partial=query.uses_result and result.partial)


def _study(step: Step) -> tuple[Job, Study]:
    job, parameters = job_of(step)
    load_inputs = partial(cells_of, step.site, job)
    prepared, context = prepared_of(step, job), context_of(step, job)
    return job, Study(prepared, parameters, load_inputs, context, source_names(job))


def _deliver(path: Path, is_partial: bool) -> Commit:
    size = path.stat().st_size

    def commit(db: Session, work: Work) -> None:
        work.answer = {"file": path.name, "partial": is_partial}
        db.get_one(Job, work.job_id).bytes += size

    return commit
