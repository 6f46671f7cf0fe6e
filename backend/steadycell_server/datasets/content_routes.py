"""What a data set holds: its QC figures, its genes and its annotations."""

from typing import Annotated, Any

from fastapi import File, Form, Request, Response, UploadFile
from sqlalchemy import select

from steadycell.errors import InputError
from steadycell.io.stored import load_qc
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets import annotations
from steadycell_server.datasets.genes import DEFAULT_LIMIT, Limit, Search, gene_values, search_genes
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.routes import get_dataset
from steadycell_server.datasets.schemas import AddedColumns, DatasetOut, NewAnnotation, Started
from steadycell_server.datasets.service import reading_folder, require_ready
from steadycell_server.errors import NotFoundError
from steadycell_server.jobs import summaries
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.sharing.access import owned, readable
from steadycell_server.site import Site
from steadycell_server.uploads import service as uploads
from steadycell_server.uploads.routes import FormRoute
from steadycell_server.web.answers import NOT_YET, PARQUET, gives, parquet, pending
from steadycell_server.web.routing import AnyVisitor, Route, SignedIn, TheSite, router_for
from steadycell_server.work import requested
from steadycell_server.work.models import Work
from steadycell_server.work.queue import enqueue


class _LabelsRoute(Route):
    max_body_bytes = 32 * 2**20

    def admit(self, request: Request) -> None:
        super().admit(request)
        request.state.visitor.signed_in()


router = router_for("datasets")
labels_router = router_for("datasets", _LabelsRoute)
table_router = router_for("datasets", FormRoute)


def _ready(site: Site, visitor: Visitor, dataset_id: str, *kinds: str) -> Dataset:
    with site.db.read() as db:
        return require_ready(readable(db, Dataset, dataset_id, visitor), *kinds)


@router.get("/datasets/{dataset_id}/qc.parquet", **gives(PARQUET))
def get_qc(site: TheSite, visitor: AnyVisitor, dataset_id: str) -> Response:
    """cell, total_counts, n_genes, mito_share."""
    folder = reading_folder(site, _ready(site, visitor, dataset_id, "cells"))
    return parquet(load_qc(folder).rename_axis("cell").reset_index())


@router.get("/datasets/{dataset_id}/genes")
def search_dataset_genes(
    site: TheSite,
    visitor: AnyVisitor,
    dataset_id: str,
    search: Search = "",
    limit: Limit = DEFAULT_LIMIT,
) -> list[str]:
    """Names that hold `search` in any letter case, the best matches first."""
    dataset = _ready(site, visitor, dataset_id, "cells", "bulk")
    return search_genes(reading_folder(site, dataset), search, limit)


@router.get("/datasets/{dataset_id}/gene.parquet", **gives(PARQUET))
def get_dataset_gene(site: TheSite, visitor: AnyVisitor, dataset_id: str, gene: Search) -> Response:
    """cell, value: one gene's normalised expression."""
    folder = reading_folder(site, _ready(site, visitor, dataset_id, "cells"))
    return parquet(gene_values(folder, gene))


@router.get("/datasets/{dataset_id}/annotations.parquet", **gives(PARQUET))
def get_annotations(site: TheSite, visitor: AnyVisitor, dataset_id: str) -> Response:
    """cell (for a bulk: sample), then a column for each annotation."""
    dataset = _ready(site, visitor, dataset_id, "cells", "bulk")
    table = annotations.load_all(site, JobInput.of(dataset.kind, dataset))
    return parquet(annotations.with_names(table, dataset.kind))


@labels_router.post("/datasets/{dataset_id}/annotations")
def annotate(
    site: TheSite, visitor: AnyVisitor, dataset_id: str, body: NewAnnotation
) -> DatasetOut:
    """Add or change an annotation, from labels, another annotation or a job's clusters."""
    with site.db.read() as db:
        owned(db, Dataset, dataset_id, visitor)
        job = None if body.job is None else readable(db, Job, body.job, visitor)
    if job and job.by_role["cells"].dataset_id != dataset_id:
        raise InputError("That job analysed other cells, so its labels do not fit these.")
    table = job and summaries.load_table(summaries.folder_of(site, job), body.table)
    annotations.change(
        site, dataset_id, lambda present: {body.name: annotations.labelled(present, body, table)}
    )
    return get_dataset(site, visitor, dataset_id)


@router.delete("/datasets/{dataset_id}/annotations")
def remove_annotation(site: TheSite, visitor: AnyVisitor, dataset_id: str, name: str) -> DatasetOut:
    """Remove an added column. One of that name in the original file shows again."""
    with site.db.read() as db:
        dataset = owned(db, Dataset, dataset_id, visitor)
    annotations.remove(site, dataset, name)
    return get_dataset(site, visitor, dataset_id)


@table_router.post("/datasets/{dataset_id}/annotation-tables", status_code=202)
def add_annotation_table(
    site: TheSite,
    user: SignedIn,
    visitor: AnyVisitor,
    dataset_id: str,
    file: Annotated[UploadFile | None, File()] = None,
    upload: Annotated[str | None, Form(description="An id from /uploads.")] = None,
) -> Started:
    """Add the columns of a table of cell annotations, or of a bulk's sample sheet."""
    with site.db.read() as db:
        require_ready(owned(db, Dataset, dataset_id, visitor), "cells", "bulk")
    if file and upload:
        raise InputError("Give a 'file' or an 'upload', not both.")
    with uploads.as_uploads(site, user, [file] if file else []) as sent, site.db.write() as db:
        requested.require_turn(db, user.id)
        work = enqueue(db, "annotate", user.id, dataset_id=dataset_id)
        folder = site.storage.annotation_table(dataset_id, work.id)
        work.details = uploads.take(db, site, user, [upload] if upload else sent, folder)[0]
    return Started(id=work.id)


@router.get(
    "/datasets/{dataset_id}/annotation-tables/{table_id}",
    response_model=AddedColumns,
    responses=NOT_YET,
)
def get_annotation_table(site: TheSite, visitor: AnyVisitor, dataset_id: str, table_id: str) -> Any:
    """The columns that the table added, once it has been read."""
    with site.db.read() as db:
        owned(db, Dataset, dataset_id, visitor)
        work = db.scalar(
            select(Work).filter_by(id=table_id, dataset_id=dataset_id, kind="annotate")
        )
        if work is None:
            raise NotFoundError("There is no such table of annotations.")
        return work.answer if requested.finished(work) else pending()
