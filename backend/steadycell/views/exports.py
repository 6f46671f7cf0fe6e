"""A function for each export in `queries.EXPORTS`."""

import tempfile
import zipfile
from pathlib import Path

import pandas as pd
from anndata import AnnData

from steadycell.analyses.outline import list_choices
from steadycell.errors import InputError
from steadycell.files import atomic_path, write_file
from steadycell.io.write import write_sample
from steadycell.report.page import render_report
from steadycell.result import Result
from steadycell.spreadsheets import csv_bytes, xlsx_bytes
from steadycell.views import queries
from steadycell.views.study import Study
from steadycell.views.write_back import cell_results, write_back


def samples(study: Study, query: queries.Samples, result: Result, path: Path) -> None:
    def write(number: int, target: Path) -> None:
        study.context.checkpoint()
        scale = study.scale_or_default(query.scale)
        sample = study.model.sample(number, scale=scale, seed=study.parameters.seed)
        write_sample(sample, target, query.format)

    if not query.file_name.endswith(".zip"):
        write(query.first, path)
        return
    suffix = ".h5ad" if query.format == "h5ad" else ""
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for number in range(query.first, query.first + query.count):
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                write(number, Path(folder, f"sample_{number:03d}{suffix}"))
                for file in sorted(Path(folder).rglob("*")):
                    archive.write(file, file.relative_to(folder))


def xlsx(study: Study, query: queries.Workbook, result: Result, path: Path) -> None:
    if query.table not in (None, *result.tables):
        raise InputError(
            f"There is no table '{query.table}'. Choose from: {list_choices(result.tables)}."
        )
    sheets = {name: result.tables[name] for name in result.tables if query.table in (None, name)}
    about = [result.partial_notice, result.headline, result.methods, *result.notes]
    sheets["about"] = pd.DataFrame({"About this result": [line for line in about if line]})
    write_file(path, xlsx_bytes(sheets))


def h5ad(study: Study, query: queries.AnnotatedCells, result: Result, path: Path) -> None:
    cells = study.cells
    # The counts are shared: a copy would take more than a worker has to spare.
    annotated = AnnData(cells.X, cells.obs.copy(), cells.var.copy(), dict(cells.uns))
    annotated.obsm = dict(cells.obsm)
    write_back(result, annotated)
    write_sample(annotated, path, "h5ad")


def labels(study: Study, query: queries.Labels, result: Result, path: Path) -> None:
    table = study.cells.obs.assign(**cell_results(result, study.cells.obs_names))
    if query.format == "loupe":
        # Loupe imports categories only, and would make one of every distinct number.
        table = table.select_dtypes(exclude="number")
    first = "Barcode" if query.format == "loupe" else "barcode"
    table = table.drop(columns=first, errors="ignore").rename_axis(first).reset_index()
    write_file(path, csv_bytes(table))


def report(study: Study, query: queries.Report, result: Result, path: Path) -> None:
    write_file(path, render_report(result, study.sources).encode())
