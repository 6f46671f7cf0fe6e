from functools import cache
from typing import Annotated, Any

from fastapi import Query
from sqlalchemy import select

from steadycell.analyses import NAMES
from steadycell.analyses.parameters import parameters_class
from steadycell.io.options import ReadOptions
from steadycell_server.jobs import state, submission
from steadycell_server.jobs.models import ACTIVE, Job, JobInput
from steadycell_server.jobs.schemas import (
    CheckedJob,
    JobChange,
    JobOut,
    NewJob,
    Rerun,
    describe_job,
    describe_jobs,
)
from steadycell_server.sharing.access import newest_first, owned, readable
from steadycell_server.web.routing import AnyVisitor, SignedIn, TheSite, router_for

router = router_for("jobs")


@router.get("/schemas")
def get_schemas() -> dict[str, Any]:
    """JSON schemas of each analysis's parameters and of the read options."""
    return _schemas()


@cache
def _schemas() -> dict[str, Any]:
    analyses = {
        name: {
            "schema": cls.model_json_schema(),
            "needs_bulk": cls.needs_bulk,
            "summary_only": sorted(cls.summary_only),
        }
        for name, cls in zip(NAMES, map(parameters_class, NAMES), strict=True)
    }
    return {"analyses": analyses, "read_options": ReadOptions.model_json_schema()}


@router.post("/jobs", status_code=201)
def create_job(site: TheSite, visitor: AnyVisitor, body: NewJob) -> JobOut:
    """Queue an analysis. Its data sets may still be `reading`: it then waits for them."""
    return submission.submit(site, visitor, body)


@router.post("/job-check")
def check_job(site: TheSite, visitor: AnyVisitor, body: NewJob) -> CheckedJob:
    """Refuse what POST /jobs would, and queue nothing."""
    return submission.dry_run(site, visitor, body)


@router.get("/jobs")
def list_jobs(
    site: TheSite,
    _: SignedIn,
    visitor: AnyVisitor,
    search: Annotated[str, Query(max_length=200)] = "",
    dataset: str | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
) -> list[JobOut]:
    """The caller's jobs and those shared with them, newest first."""
    query = newest_first(Job, visitor, search).limit(limit)
    if dataset is not None:
        query = query.where(Job.id.in_(select(JobInput.job_id).filter_by(dataset_id=dataset)))
    with site.db.read() as db:
        return describe_jobs(db, db.scalars(query).all(), visitor)


@router.get("/jobs/{job_id}")
def get_job(site: TheSite, visitor: AnyVisitor, job_id: str) -> JobOut:
    with site.db.read() as db:
        return describe_job(db, readable(db, Job, job_id, visitor), visitor)


@router.patch("/jobs/{job_id}")
def change_job(site: TheSite, visitor: AnyVisitor, job_id: str, body: JobChange) -> JobOut:
    """Rename a job, raise its `samples`, or change its `summary_only` parameters.

    Nothing is drawn twice. Giving `samples` also resumes a cancelled or failed job.
    """
    return submission.change(site, visitor, job_id, body)


@router.post("/jobs/{job_id}/rerun", status_code=201)
def rerun_job(site: TheSite, visitor: AnyVisitor, job_id: str, body: Rerun | None = None) -> JobOut:
    """A new job like this one, with these changes, on its data sets as they are now."""
    return submission.rerun(site, visitor, job_id, body or Rerun())


@router.post("/jobs/{job_id}/cancel")
def cancel_job(site: TheSite, visitor: AnyVisitor, job_id: str) -> JobOut:
    """A partial result stays, and says that it is partial. A job that has ended is left as is."""
    with site.db.write() as db:
        job = owned(db, Job, job_id, visitor)
        if job.status in ACTIVE:
            state.stop(db, job, "cancelled")
        return describe_job(db, job, visitor)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(site: TheSite, visitor: AnyVisitor, job_id: str) -> None:
    with site.db.write() as db:
        state.remove(db, site, owned(db, Job, job_id, visitor))
