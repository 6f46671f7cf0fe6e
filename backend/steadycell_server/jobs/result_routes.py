"""What a job has found: its summary and tables, and the views and files made on request."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse

from steadycell.analyses.outline import CellsOutline
from steadycell.analyses.parameters import parse_parameters
from steadycell.io.stored import load_annotations, load_qc
from steadycell.spreadsheets import csv_bytes
from steadycell.views import queries
from steadycell_server.accounts.quotas import require_room
from steadycell_server.datasets import annotations
from steadycell_server.datasets.genes import DEFAULT_LIMIT, Limit, Search, gene_values, search_genes
from steadycell_server.errors import ConflictError, NotFoundError
from steadycell_server.jobs import state, summaries
from steadycell_server.jobs.checks import require_inputs_shared
from steadycell_server.jobs.models import ACTIVE, Job, JobInput
from steadycell_server.sharing.access import readable
from steadycell_server.site import Site
from steadycell_server.web.answers import PARQUET, download, gives, parquet, pending
from steadycell_server.web.routing import AnyVisitor, TheSite, router_for
from steadycell_server.work import requested
from steadycell_server.work.models import Kind

_SLOW_ON_LARGE_DATA = ("embedding", "projection", "samples", "h5ad", "report")
_AS_LARGE_AS_THE_DATA = ("samples", "h5ad")
# A running job has a new summary at every turn, so a file made from one has to do for a while.
_PARTIAL_SECONDS = 10
router = router_for("results")


def _job(site: TheSite, visitor: AnyVisitor, job_id: str) -> Job:
    with site.db.read() as db:
        return readable(db, Job, job_id, visitor)


def _job_with_inputs(site: TheSite, visitor: AnyVisitor, job_id: str) -> Job:
    with site.db.read() as db:
        job = readable(db, Job, job_id, visitor)
        require_inputs_shared(db, job)
    return job


ReadableJob = Annotated[Job, Depends(_job)]
JobWithInputs = Annotated[Job, Depends(_job_with_inputs)]
ResultId = Annotated[
    str | None, Query(pattern="^[0-9a-f]{24}$", description="The latest summary, if not given.")
]


def _one_of(kinds: Mapping[str, type[queries.Query]]) -> Any:
    """Describes a path's name, and the query parameters that go with each."""
    lines = (
        f"- `{name}` ({', '.join(cls.model_fields) or 'no parameters'}): {cls.__doc__}"
        for name, cls in kinds.items()
    )
    return InPath(description="\n".join(lines), json_schema_extra={"enum": [*kinds]})


@router.get("/jobs/{job_id}/result")
def get_result(site: TheSite, job: ReadableJob) -> dict[str, Any]:
    """The latest summary, perhaps partial: its answer, facts, notes, methods and table names."""
    return summaries.describe(summaries.folder_of(site, job))


@router.get("/jobs/{job_id}/tables/{name}.csv", **gives("text/csv"))
def get_table_csv(
    site: TheSite, job: ReadableJob, name: str, result_id: ResultId = None
) -> Response:
    """A whole table. Until the job is done it is partial, and its file's name says so."""
    folder = summaries.folder_of(site, job, result_id)
    return _from_summary(summaries.csv_path(folder, name), summaries.describe(folder)["partial"])


@router.get("/jobs/{job_id}/tables/{name}.parquet", **gives(PARQUET))
def get_table_parquet(
    site: TheSite, job: ReadableJob, name: str, result_id: ResultId = None
) -> Response:
    folder = summaries.folder_of(site, job, result_id)
    path = summaries.parquet_path(folder, name)
    return _from_summary(path, summaries.describe(folder)["partial"])


@router.get("/jobs/{job_id}/views/{name}.parquet", **gives(PARQUET, after_waiting=True))
def get_view(
    site: TheSite,
    job: JobWithInputs,
    name: Annotated[str, _one_of(queries.VIEWS)],
    request: Request,
) -> Response:
    """A table that a worker computes once, such as the UMAP."""
    return _requested(site, job, "view", name, request)


@router.get(
    "/jobs/{job_id}/exports/{name}", **gives("application/octet-stream", after_waiting=True)
)
def get_export(
    site: TheSite,
    job: JobWithInputs,
    name: Annotated[str, _one_of(queries.EXPORTS)],
    request: Request,
) -> Response:
    """A file that a worker writes once, such as the report."""
    return _requested(site, job, "export", name, request)


@router.get("/jobs/{job_id}/annotations/{role}.csv", **gives("text/csv"))
def get_job_annotations(site: TheSite, job: JobWithInputs, role: str) -> Response:
    """The columns that had been added to an input, as the report's command needs them."""
    item = job.as_files.get(role)
    if item is None or item.added is None:
        raise NotFoundError("This job has no such input with added annotations.")
    added = annotations.load_added(site, item, load_annotations(_folder(site, item)).index)
    table = annotations.with_names(added, item.dataset.kind)
    name = f"{annotations.OPTION_OF_ROLE[role]}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(csv_bytes(table), media_type="text/csv", headers=headers)


@router.get("/jobs/{job_id}/genes")
def search_job_genes(
    site: TheSite, job: JobWithInputs, search: Search = "", limit: Limit = DEFAULT_LIMIT
) -> list[str]:
    """The gene names of the job's cells that hold `search`, the best matches first."""
    return search_genes(_folder(site, job.by_role["cells"]), search, limit)


@router.get("/jobs/{job_id}/gene.parquet", **gives(PARQUET))
def get_job_gene(site: TheSite, job: JobWithInputs, gene: Search) -> Response:
    """cell, value: one gene's normalised expression in the cells that passed the filters."""
    cells = job.by_role["cells"]
    folder = _folder(site, cells)
    outline = CellsOutline(annotations.load_all(site, cells), load_qc(folder), n_genes=0)
    kept = outline.kept(parse_parameters(job.analysis, job.parameters))
    return parquet(gene_values(folder, gene)[kept])


def _folder(site: Site, item: JobInput) -> Path:
    folder = site.storage.reading(item.dataset_id, item.reading)
    if not folder.exists():
        raise ConflictError("This job's data set has not been read.")
    return folder


def _requested(site: Site, job: Job, kind: Kind, name: str, request: Request) -> Response:
    kinds: Mapping[str, Any] = queries.VIEWS if kind == "view" else queries.EXPORTS
    query = queries.parse_query(kinds, name, dict(request.query_params))
    if job.result_id is None and job.status in ACTIVE:
        # This also keeps the UMAP from delaying the first result.
        return pending()
    summaries.folder_of(site, job)
    details = {"name": name, "query": query.model_dump(mode="json", exclude_none=True)}
    changing = query.uses_result and job.status in ACTIVE
    made_from = job.parameters if changing else query.uses_result and job.result_id
    bulky = name in _AS_LARGE_AS_THE_DATA
    work = requested.request(
        site,
        kind,
        job.owner_id,
        [job.id, details, made_from],
        keep_seconds=_PARTIAL_SECONDS if changing else float("inf"),
        admit=partial(require_room, site=site, user=job.owner) if bulky else None,
        job_id=job.id,
        details=details,
        long=name in _SLOW_ON_LARGE_DATA
        and (state.is_large(job) or getattr(query, "count", 1) > 5),
    )
    if work is None:
        return pending()
    path = site.storage.requested(job.id, work.id) / work.answer["file"]
    return _from_summary(path, work.answer["partial"])


def _from_summary(path: Path, is_partial: bool) -> FileResponse:
    name = PurePosixPath(path.name)
    response = download(path, f"{name.stem}.partial{name.suffix}" if is_partial else path.name)
    response.headers["X-Partial-Result"] = str(is_partial).lower()
    return response
