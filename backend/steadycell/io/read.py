"""The two calls that turn whatever a user brings into counts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData

from steadycell.errors import InputError
from steadycell.io.annotations import annotate
from steadycell.io.bulk import as_bulk
from steadycell.io.cells import as_cells
from steadycell.io.formats.h5ad import read_anndata, read_h5ad
from steadycell.io.formats.hdf5 import open_hdf5
from steadycell.io.formats.loom import read_loom
from steadycell.io.formats.matrix_market import read_matrix_market
from steadycell.io.formats.r_objects import read_r
from steadycell.io.formats.tenx_hdf5 import read_tenx_hdf5, tenx_groups
from steadycell.io.found import Found, Kind, some
from steadycell.io.joining import join
from steadycell.io.options import ReadOptions
from steadycell.io.selection import select
from steadycell.io.summary import describe
from steadycell.io.tables.counts import read_frame, read_table
from steadycell.io.upload import File, open_upload

__all__ = ["describe", "read_bulk", "read_cells"]

_EVERY_FILE = "all files"


def read_cells(source: Any, options: ReadOptions | None = None) -> AnnData:
    """Cells × genes, as sparse int32 counts. `uns["notes"]` says what was done to the input.

    `source` is a file, folder or archive, a list of those, an AnnData or a DataFrame.
    """
    return _read(source, "cells", options or ReadOptions(), as_cells)


def read_bulk(source: Any, options: ReadOptions | None = None) -> AnnData:
    """Samples × genes, as dense float64 values, from the same sources as `read_cells`."""
    return _read(source, "bulk", options or ReadOptions(), as_bulk)


def _read(
    source: Any, kind: Kind, options: ReadOptions, finish: Callable[[Found, ReadOptions], AnnData]
) -> AnnData:
    if isinstance(source, AnnData):
        return finish(read_anndata(source, kind, options), options)
    if isinstance(source, pd.DataFrame):
        return finish(read_frame(source, kind, options), options)
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        raise InputError(
            f"Give the {kind} as a path, a list of paths, an AnnData or a DataFrame with gene "
            f"names, not as {type(source).__name__}."
        )
    with open_upload(paths) as files:
        found, sheets = _read_files(files, kind, options)
        data = finish(found, options)
        for sheet in sheets:
            try:
                data = annotate(data, sheet)
            except InputError as error:
                data.uns["notes"].append(f"A table beside the counts was left out. {error}")
        return data


def _read_files(files: list[File], kind: Kind, options: ReadOptions) -> tuple[Found, list[File]]:
    """The counts, and the tables beside them that may describe their cells or samples."""
    selection = select(files, options.layer)
    if options.layer in (_EVERY_FILE, *(file.name for file in files)):
        options = options.model_copy(update={"layer": None})
    parts, used = {}, []
    for name, file in selection.counts.items():
        with file.blamed():
            parts[name], companions = _read_file(file, files, kind, options)
        used += [file.name, *(companion.name for companion in companions)]
    found = join(parts, kind) if len(parts) > 1 else next(iter(parts.values()))
    if len(selection.others) > 1:
        read = _EVERY_FILE if len(parts) > 1 else used[0]
        found = replace(found, layer=read)
        found.offer("layer", read, [file.name for file in selection.others])
        names = some(file.name for file in selection.counts.values())
        found.notes.insert(0, f"Of several matrices, read {names}. The layer option picks another.")
    sheets = [sheet for sheet in selection.sheets if sheet.name not in used]
    if unused := sorted({file.name for file in files} - {*used, *(one.name for one in sheets)}):
        found.notes.append(f"Files that were not used: {some(unused)}.")
    return found, sheets


def _read_file(
    file: File, files: list[File], kind: Kind, options: ReadOptions
) -> tuple[Found, list[File]]:
    if file.kind == "mtx":
        return read_matrix_market(file, files, options)
    reader = {"hdf5": _read_hdf5, "r": read_r}.get(file.kind, read_table)
    return reader(file, kind, options), []


def _read_hdf5(file: File, kind: Kind, options: ReadOptions) -> Found:
    with open_hdf5(file.plain) as root:
        if "obs" in root and "var" in root:
            return read_h5ad(root, kind, options)
        if "row_attrs" in root:
            return read_loom(root, kind, options)
        if tenx_groups(root):
            return read_tenx_hdf5(root)
    raise InputError(
        "This HDF5 file is not an h5ad, loom or Cell Ranger matrix file. From Cell Ranger, use "
        "filtered_feature_bc_matrix.h5; from Seurat, use saveRDS; from MuData, save the RNA part."
    )
