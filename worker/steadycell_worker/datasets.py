"""The steps that belong to a data set."""

import hashlib
import json
import tempfile
from functools import partial
from pathlib import Path

from anndata import AnnData
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from steadycell import warm
from steadycell.analyses.outline import MIN_CELLS
from steadycell.errors import InputError
from steadycell.files import write_file
from steadycell.genes.sets import read_gmt
from steadycell.io import stored
from steadycell.io.annotations import annotate
from steadycell.io.options import ReadOptions
from steadycell.io.read import read_bulk, read_cells
from steadycell.references import fairness
from steadycell.simulation import write_example
from steadycell.threads import one_thread
from steadycell_server.database import Json
from steadycell_server.datasets import annotations
from steadycell_server.datasets.models import Dataset
from steadycell_server.datasets.service import reading_folder, require_ready, top_level_names
from steadycell_server.jobs.models import JobInput
from steadycell_server.storage import size_of
from steadycell_server.work.models import Work
from steadycell_server.work.queue import LONG_NONZERO, enqueue
from steadycell_worker.inputs import GENE_SETS_FILE, load_inputs
from steadycell_worker.step import Commit, Step

_GENE_SETS_VERSION = 1


def read(step: Step) -> Commit:
    site, dataset = step.site, step.load(Dataset, step.work.dataset_id)
    originals, folder = site.storage.originals(dataset.id), reading_folder(site, dataset)
    if "sha256" not in dataset.files[0]:
        _record_checksums(step, dataset, originals)
    sources = [originals / name for name in top_level_names(dataset)]
    added_groups = {}
    if dataset.kind == "gene_sets":
        description = _read_gene_sets(sources, folder)
    else:
        reader = read_cells if dataset.kind == "cells" else read_bulk
        data = reader(sources[0] if len(sources) == 1 else sources, ReadOptions(**dataset.options))
        step.checkpoint()
        stored.write_dataset(data, folder)
        description = stored.load_description(folder).model_dump(mode="json")
        added = annotations.load_added(site, JobInput.of(dataset.kind, dataset), data.obs_names)
        added_groups = annotations.group_sizes(added)
    size = size_of(site.storage.dataset(dataset.id))

    def commit(db: Session, work: Work) -> None:
        row = db.get_one(Dataset, dataset.id)
        row.status, row.description, row.bytes = "ready", description, size
        row.n_genes = description.get("n_genes_kept", description["n_genes"])
        row.n_observations, row.species = description.get("n_kept"), description.get("species")
        row.n_nonzero, row.added_groups = description.get("n_nonzero", 0), added_groups
        if row.kind == "cells":
            _after_reading_cells(db, row)

    return commit


def prefit(step: Step) -> None:
    dataset = step.load(Dataset, step.work.dataset_id)
    warm.prefit(stored.load_dataset(reading_folder(step.site, dataset)), step.context(dataset.id))


def annotate_from_table(step: Step) -> Commit:
    site, dataset = step.site, step.load(Dataset, step.work.dataset_id)
    folder = site.storage.annotation_table(dataset.id, step.work.id)
    data = stored.load_dataset(reading_folder(site, require_ready(dataset, "cells", "bulk")))
    bare = AnnData(data.X, obs=data.obs[[]], var=data.var, uns={"notes": []})
    table = annotate(bare, folder / step.work.details["path"])
    annotations.change(site, dataset.id, lambda _: dict(table.obs.items()))
    step.afterwards.append(partial(site.storage.remove, folder))
    return _answer({"columns": list(table.obs), "notes": list(table.uns["notes"])})


def check_bulk(step: Step) -> Commit:
    details = step.work.details
    inputs = {role: JobInput(role=role, **item) for role, item in details["inputs"].items()}
    data = load_inputs(step.site, inputs, details["tissue"])
    with one_thread():
        check = fairness.check_bulk(
            data.get("cells"), data["bulk"], group_by=details["group_by"], group=details["group"]
        )
    return _answer(json.loads(check.model_dump_json()))


def _answer(answer: Json) -> Commit:
    def commit(db: Session, work: Work) -> None:
        work.answer = answer

    return commit


def _record_checksums(step: Step, dataset: Dataset, originals: Path) -> None:
    """Before reading, so that the user can tell a damaged transfer from a file we cannot read."""
    files = []
    for file in dataset.files:
        path = originals / file["path"]
        if dataset.example:
            with tempfile.TemporaryDirectory() as folder:
                write_example(Path(folder))
                write_file(path, Path(folder, path.name).read_bytes())
        with path.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        files.append(file | {"bytes": path.stat().st_size, "sha256": digest})
    with step.site.db.write() as db:
        db.execute(update(Dataset).filter_by(id=dataset.id).values(files=files))


def _read_gene_sets(sources: list[Path], folder: Path) -> Json:
    if len(sources) > 1 or sources[0].is_dir():
        raise InputError("Gene sets come in one GMT file. Upload each file by itself.")
    sets = read_gmt(sources[0])
    content = json.dumps({"version": _GENE_SETS_VERSION, "sets": sets})
    write_file(folder / GENE_SETS_FILE, content.encode())
    n_genes = len({gene for genes in sets.values() for gene in genes})
    return {"kind": "gene_sets", "n_sets": len(sets), "n_genes": n_genes, "notes": []}


def _after_reading_cells(db: Session, dataset: Dataset) -> None:
    """Start the fit that most questions share, unless a question is already waiting."""
    long = dataset.n_nonzero > LONG_NONZERO
    waiting = db.scalars(select(JobInput.job_id).filter_by(reading=dataset.reading)).all()
    if waiting and long:
        db.execute(update(Work).where(Work.job_id.in_(waiting)).values(long=True))
    if not waiting and (dataset.n_observations or 0) >= MIN_CELLS:
        enqueue(db, "prefit", dataset.owner_id, dataset_id=dataset.id, long=long)
