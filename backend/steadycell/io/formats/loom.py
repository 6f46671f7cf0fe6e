"""Loom files, from loompy, velocyto, scanpy and R."""

from functools import partial

import h5py
import numpy as np
import pandas as pd
from numpy.lib.recfunctions import structured_to_unstructured

from steadycell.io import limits
from steadycell.io.formats.hdf5 import read_dense
from steadycell.io.found import Found, Kind
from steadycell.io.labels import is_embedding
from steadycell.io.names import OBSERVATION_HEADING, heading
from steadycell.io.options import ReadOptions
from steadycell.io.scales import Layer, counts_first, is_partial, peek, read_layer


def read_loom(root: h5py.File, kind: Kind, options: ReadOptions) -> Found:
    n_genes, n_cells = root["matrix"].shape
    limits.check_matrix(n_cells, n_genes)

    def load(matrix: h5py.Dataset) -> Found:
        cells, genes = _attributes(root["col_attrs"]), _attributes(root["row_attrs"])
        embeddings = _embeddings(root["col_attrs"], n_cells)
        return Found("loom", read_dense(matrix).T, _by_name(cells, n_cells), genes, embeddings)

    matrices = {"matrix": root["matrix"], **root.get("layers", {})}
    layers = [
        Layer(name, peek(matrices[name]), partial(load, matrices[name]), not is_partial(name))
        for name in sorted(matrices, key=counts_first)
    ]
    return read_layer(layers, kind, options.layer)


def _attributes(group: h5py.Group) -> pd.DataFrame:
    columns = {
        name: item[:]
        for name, item in group.items()
        if isinstance(item, h5py.Dataset) and item.ndim == 1 and not item.dtype.names
    }
    first = [name for name in ("Gene", "var_names", "CellID", "obs_names") if name in columns]
    return pd.DataFrame({name: columns[name] for name in [*first, *columns]})


def _by_name(cells: pd.DataFrame, n_cells: int) -> pd.DataFrame:
    for title in cells:
        may_name = OBSERVATION_HEADING.fullmatch(heading(title)) and cells[title].is_unique
        if title in ("CellID", "obs_names") or may_name:
            return cells.set_index(title)
    return cells.reindex(range(n_cells))


def _embeddings(group: h5py.Group, n_cells: int) -> dict[str, np.ndarray]:
    embeddings = {
        name: item[:]
        for name, item in group.items()
        if isinstance(item, h5py.Dataset) and is_embedding(item.shape, n_cells)
    }
    # SCope keeps its main embedding as a record of two numbers.
    if "Embedding" in group and group["Embedding"].dtype.names:
        embeddings["Embedding"] = structured_to_unstructured(group["Embedding"][:])
    return embeddings
