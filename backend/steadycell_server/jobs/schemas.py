import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell.analyses import NAMES
from steadycell_server.accounts.models import User
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.jobs.models import KIND_OF_ROLE, Job
from steadycell_server.sharing.access import Access, access_to
from steadycell_server.web.routing import Body, Name


class JobChange(Body):
    name: Name | None = None
    parameters: dict[str, Any] = Field(
        default={}, description="See /schemas for each analysis's own."
    )


class Rerun(JobChange):
    cells: str | None = Field(default=None, description="A data set's id, as are the others.")
    bulk: str | None = None
    tissue: Name | None = Field(
        default=None, description="In place of `bulk`: a name from /references."
    )
    cells_b: str | None = Field(default=None, description="The cells of a second condition.")
    bulk_b: str | None = None
    gene_sets: str | None = None


class NewJob(Rerun):
    analysis: str = Field(json_schema_extra={"enum": [*NAMES]}, max_length=100)
    cells: str = Field(description="A data set's id, as are the others.")


class CheckedJob(BaseModel):
    parameters: dict[str, Any]
    n_cells: int = Field(description="After the filters.")
    draws_total: int
    peak_bytes: int


class JobOut(BaseModel):
    id: str
    name: str
    analysis: str
    parameters: dict[str, Any]
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    error: str | None
    owner: str
    access: Access
    cells: str
    bulk: str | None
    tissue: str | None
    cells_b: str | None
    bulk_b: str | None
    gene_sets: str | None
    input_names: dict[str, str | None]
    annotation_files: list[str] = Field(description="The inputs that had added annotations.")
    draws_done: int
    draws_total: int
    queue_position: int | None = Field(description="1 is next.")
    seconds_left: float | None
    headline: str | None
    result_id: str | None = Field(description="Changes with each summary.")
    revision: int = Field(description="Grows with every change.")
    created_at: datetime
    finished_at: datetime | None


def describe_jobs(db: Session, jobs: Sequence[Job], visitor: Visitor) -> list[JobOut]:
    positions = _queue_positions(db) if any(job.status == "queued" for job in jobs) else {}
    return [_describe(job, visitor, positions.get(job.id)) for job in jobs]


def describe_job(db: Session, job: Job, visitor: Visitor) -> JobOut:
    return describe_jobs(db, [job], visitor)[0]


def _describe(job: Job, visitor: Visitor, position: int | None) -> JobOut:
    # A saved reference shows as its name alone: its data set may be someone else's.
    inputs = {
        role: item for role, item in job.by_role.items() if not (job.tissue and role == "bulk")
    }
    names = {role: inputs[role].dataset.name if role in inputs else None for role in KIND_OF_ROLE}
    expected = job.expected_at if job.status == "running" else None
    derived = {
        **{role: inputs[role].dataset_id if role in inputs else None for role in KIND_OF_ROLE},
        "owner": job.owner.name,
        "access": access_to(job, visitor),
        "input_names": names | {"tissue": job.tissue},
        "annotation_files": [role for role, item in job.as_files.items() if item.added],
        "queue_position": position,
        "seconds_left": expected and round(max(expected - time.time(), 0), 1),
    }
    stored = {name: getattr(job, name) for name in JobOut.model_fields.keys() - derived.keys()}
    return JobOut.model_validate(stored | derived)


def _queue_positions(db: Session) -> dict[str, int]:
    """Users take turns: everyone's first waiting job comes before anyone's second."""
    queued = select(Job.id, Job.owner_id, User.served_at).join(User).where(Job.status == "queued")
    ahead: Counter[str] = Counter()
    turns: list[tuple[int, float, int, str]] = []
    for job_id, owner_id, served_at in db.execute(queued.order_by(Job.created_at)):
        turns.append((ahead[owner_id], served_at, len(turns), job_id))
        ahead[owner_id] += 1
    return {turn[-1]: position for position, turn in enumerate(sorted(turns), 1)}
