"""Refusing a job before it is queued, from what was stored about its data sets."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from steadycell.analyses.memory import peak_bytes
from steadycell.analyses.outline import CellsOutline, Outline, check_job
from steadycell.analyses.parameters import BaseParameters
from steadycell.errors import InputError
from steadycell.io.stored import load_description, load_qc
from steadycell.references.catalogue import ReferenceEntry, find_reference
from steadycell_server.accounts.quotas import in_words
from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets import annotations
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import ForbiddenError
from steadycell_server.jobs.models import Job, JobInput
from steadycell_server.jobs.schemas import CheckedJob
from steadycell_server.references import service as references
from steadycell_server.sharing.access import may_read, readable
from steadycell_server.site import Site


@dataclass(frozen=True)
class Chosen:
    """A `tissue` is either an `entry` of the library or the data set in the role of the bulk."""

    datasets: dict[str, Dataset]
    tissue: str | None = None
    entry: ReferenceEntry | None = None


def choose_inputs(
    db: Session, visitor: Visitor, ids: Mapping[str, str | None], tissue: str | None
) -> Chosen:
    # A link lets its holder look, and no more.
    user = Visitor(visitor.signed_in())
    datasets = {
        role: readable(db, Dataset, id_, user) for role, id_ in ids.items() if id_ is not None
    }
    if tissue is None:
        return Chosen(datasets)
    if "bulk" in datasets:
        raise InputError("Give a bulk or a tissue, not both.")
    reference = references.resolve(db, user, tissue)
    if isinstance(reference, Dataset):
        return Chosen(datasets | {"bulk": reference}, reference.reference_name)
    return Chosen(datasets, reference.name, reference)


def check(
    site: Site,
    analysis: str,
    parameters: BaseParameters,
    inputs: Mapping[str, JobInput],
    tissue: str | None,
) -> CheckedJob:
    """Raise `InputError` for a job that cannot work or cannot fit. Its inputs have been read."""
    cells, n_nonzero = {}, 0
    for role in inputs.keys() & {"cells", "cells_b"}:
        folder = site.storage.reading(inputs[role].dataset_id, inputs[role].reading)
        found = load_description(folder)
        cells[role] = CellsOutline(
            annotations.load_all(site, inputs[role]),
            load_qc(folder),
            found.n_genes_kept,
            tuple(found.embeddings),
        )
        n_nonzero += found.n_nonzero
    bulks = {
        role: annotations.load_all(site, inputs[role])
        for role in inputs.keys() & {"bulk", "bulk_b"}
    }
    if tissue is not None and "bulk" not in bulks:
        bulks["bulk"] = references.sample_sheet(find_reference(tissue))
    outline = Outline(**cells, **bulks, has_gene_sets="gene_sets" in inputs)
    check_job(analysis, parameters, outline)

    n_cells = sum(int(upload.kept(parameters).sum()) for upload in cells.values())
    needed = peak_bytes(analysis, parameters, outline, n_cells, n_nonzero)
    if needed > site.settings.worker_memory:
        raise InputError(
            f"This job needs about {in_words(needed)} of memory, and a worker has "
            f"{in_words(site.settings.worker_memory)}. Use fewer samples, genes or tests, upload "
            "fewer cells or bulk samples, or ask the administrator for larger workers."
        )
    return CheckedJob(
        parameters=parameters.model_dump(mode="json"),
        n_cells=n_cells,
        draws_total=parameters.n_draws,
        peak_bytes=needed,
    )


def require_inputs_shared(db: Session, job: Job) -> None:
    """A result outlives the sharing of its data sets, but gives no further access to them."""
    usable = may_read(Dataset, Visitor(job.owner)) | Dataset.published
    foreign = [item.dataset_id for item in job.inputs if item.dataset.owner_id != job.owner_id]
    if foreign and db.scalar(select(Dataset.id).where(Dataset.id.in_(foreign), ~usable)):
        raise ForbiddenError(
            "A data set of this result is no longer shared with its owner, so only its tables "
            "are left."
        )
