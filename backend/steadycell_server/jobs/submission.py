"""From a request to a queued job, and changes to a job that exists."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from steadycell.analyses.parameters import BaseParameters, parameters_class, parse_parameters
from steadycell.errors import InputError
from steadycell_server.accounts.models import User
from steadycell_server.accounts.quotas import require_room
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets.service import StillReadingError, require_ready
from steadycell_server.errors import ConflictError, TooManyError
from steadycell_server.jobs import state
from steadycell_server.jobs.checks import Chosen, check, choose_inputs, require_inputs_shared
from steadycell_server.jobs.models import KIND_OF_ROLE, Job, JobInput
from steadycell_server.jobs.schemas import (
    CheckedJob,
    JobChange,
    JobOut,
    NewJob,
    Rerun,
    describe_job,
)
from steadycell_server.sharing.access import owned, readable
from steadycell_server.site import Site
from steadycell_server.web.routing import MAX_NAME
from steadycell_server.work.models import Work

_TITLES = {
    "de": "Differential expression",
    "cluster": "Cluster stability",
    "subsample": "Subsampling",
    "validate": "Validation",
    "generate": "Synthetic samples",
}


def dry_run(site: Site, visitor: Visitor, request: NewJob) -> CheckedJob:
    return _check(site, request.analysis, *_parse(site, visitor, request))


def submit(site: Site, visitor: Visitor, request: NewJob) -> JobOut:
    """While a data set is being read, the job waits for it, and a worker does the check."""
    user = visitor.signed_in()
    parameters, chosen = _parse(site, visitor, request)
    with suppress(StillReadingError):
        _check(site, request.analysis, parameters, chosen)
    with site.db.write() as db:
        _require_place(db, site, user)
        # A reading may have failed since the check, and would then never wake this job.
        chosen = _choose(db, visitor, request)
        job = Job(
            owner_id=user.id,
            name=request.name or _default_name(request.analysis, parameters, chosen),
            analysis=request.analysis,
            parameters=parameters.model_dump(mode="json"),
            tissue=chosen.tissue,
            draws_total=parameters.n_draws,
            inputs=[JobInput.of(role, dataset) for role, dataset in chosen.datasets.items()],
        )
        db.add(job)
        db.flush()
        state.ask_to_prepare(db, job)
        # The job fits what it needs itself.
        db.execute(
            delete(Work).filter_by(kind="prefit", dataset_id=request.cells, status="waiting")
        )
        return describe_job(db, job, visitor)


def rerun(site: Site, visitor: Visitor, job_id: str, changes: Rerun) -> JobOut:
    with site.db.read() as db:
        old = describe_job(db, readable(db, Job, job_id, visitor), visitor)
    request = old.model_dump(include={"analysis", "tissue", *KIND_OF_ROLE})
    if changes.bulk or changes.tissue:
        request |= {"bulk": None, "tissue": None}
    request |= changes.model_dump(exclude_unset=True)
    request |= {"cells": changes.cells or old.cells}
    request |= {"parameters": old.parameters | changes.parameters}
    return submit(site, visitor, NewJob(**request))


def change(site: Site, visitor: Visitor, job_id: str, changes: JobChange) -> JobOut:
    with site.db.read() as db:
        before = owned(db, Job, job_id, visitor)
        if changes.parameters:
            require_inputs_shared(db, before)
    parameters = _changed_parameters(site, before, changes.parameters)
    with site.db.write() as db:
        job = owned(db, Job, job_id, visitor)
        job.name, job.revision = changes.name or job.name, job.revision + 1
        if parameters is not None:
            if job.parameters != before.parameters:
                raise ConflictError("The job has just been changed. Try again.")
            # Naming the same number of samples again resumes a job that was stopped.
            resumed = "samples" in changes.parameters and job.status in ("cancelled", "failed")
            drawing = resumed or parameters.n_draws > job.draws_total
            if drawing:
                _require_place(db, site, job.owner)
            state.change(db, job, parameters, drawing)
        return describe_job(db, job, visitor)


def _changed_parameters(site: Site, job: Job, changes: Mapping[str, Any]) -> BaseParameters | None:
    if not changes:
        return None
    state.require_current(job)
    old = parse_parameters(job.analysis, job.parameters)
    new = parse_parameters(job.analysis, job.parameters | dict(changes))
    free = sorted(parameters_class(job.analysis).summary_only | {"samples"})
    if fixed := [name for name, value in new if value != getattr(old, name) and name not in free]:
        raise InputError(
            f"Changing {', '.join(fixed)} needs a rerun. Without one, these can change: "
            f"{', '.join(free)}."
        )
    if new.samples < old.samples:
        raise InputError(f"The job has {old.samples} samples. More can be added, but none removed.")
    for item in job.inputs:
        if item.dataset.reading == item.reading:
            require_ready(item.dataset, item.dataset.kind)
    check(site, job.analysis, new, job.by_role, job.tissue)
    return new


def _parse(site: Site, visitor: Visitor, request: NewJob) -> tuple[BaseParameters, Chosen]:
    with site.db.read() as db:
        chosen = _choose(db, visitor, request)
    return parse_parameters(request.analysis, request.parameters), chosen


def _choose(db: Session, visitor: Visitor, request: NewJob) -> Chosen:
    ids = {role: getattr(request, role) for role in KIND_OF_ROLE}
    chosen = choose_inputs(db, visitor, ids, request.tissue)
    for role, dataset in chosen.datasets.items():
        with suppress(StillReadingError):
            require_ready(dataset, KIND_OF_ROLE[role])
    if parameters_class(request.analysis).needs_bulk:
        if "bulk" not in chosen.datasets and chosen.tissue is None:
            raise InputError("This analysis needs a bulk data set or a tissue.")
        return chosen
    # The job must not depend on a bulk that it never reads.
    return Chosen({role: one for role, one in chosen.datasets.items() if role != "bulk"})


def _check(site: Site, analysis: str, parameters: BaseParameters, chosen: Chosen) -> CheckedJob:
    inputs = {
        role: JobInput.of(role, require_ready(dataset, KIND_OF_ROLE[role]))
        for role, dataset in chosen.datasets.items()
    }
    return check(site, analysis, parameters, inputs, chosen.tissue)


def _require_place(db: Session, site: Site, user: User) -> None:
    require_room(db, site, user)
    waiting = select(func.count()).where(Job.owner_id == user.id, Job.status == "queued")
    if db.execute(waiting).scalar_one() >= site.settings.max_queued_jobs:
        raise TooManyError(
            f"You have {site.settings.max_queued_jobs} jobs waiting. Let some finish, or cancel "
            "some."
        )


def _default_name(analysis: str, parameters: BaseParameters, chosen: Chosen) -> str:
    title = " vs ".join(getattr(parameters, "groups", [])) or _TITLES[analysis]
    if analysis == "de" and title == _TITLES[analysis] and "cells_b" not in chosen.datasets:
        title = "Markers" if getattr(parameters, "condition_by", None) is None else title
    name = f"{title} · {chosen.datasets['cells'].name}"
    return "".join(filter(str.isprintable, name))[:MAX_NAME]
