"""AnnData, in a file or in memory. Of a file, only the matrix that holds the counts is loaded."""

import warnings
from functools import partial
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy import sparse

from steadycell.io import limits
from steadycell.io.formats.hdf5 import read_compressed, read_dense
from steadycell.io.found import Found, Kind, Sparse
from steadycell.io.gene_rows import with_index
from steadycell.io.labels import as_text, as_texts, is_embedding
from steadycell.io.matrices import from_memory
from steadycell.io.options import ReadOptions
from steadycell.io.scales import Layer, counts_first, is_partial, peek, read_layer


def read_anndata(adata: AnnData, kind: Kind, options: ReadOptions) -> Found:
    if adata.isbacked:
        adata = adata.to_memory()

    def load(matrix: Any, var: pd.DataFrame) -> Found:
        embeddings = {
            name: np.asarray(values)
            for name, values in adata.obsm.items()
            if not sparse.issparse(values)
        }
        return Found("AnnData", from_memory(matrix), adata.obs, with_index(var), embeddings)

    matrices = {name: (matrix, adata.var) for name, matrix in adata.layers.items() if name}
    if adata.X is not None:
        matrices["X"] = (adata.X, adata.var)
    if adata.raw is not None:
        matrices["raw"] = (adata.raw.X, adata.raw.var)
    layers = [
        _layer(name, matrix.data if sparse.issparse(matrix) else matrix, partial(load, matrix, var))
        for name, (matrix, var) in matrices.items()
    ]
    found = _read_best(layers, kind, options)
    # Data that were read before, such as a saved reference, keep their notes.
    if isinstance(notes := adata.uns.get("notes"), list | np.ndarray):
        found.notes[:0] = [str(note) for note in notes if isinstance(note, str)]
    return found


def read_h5ad(root: h5py.File, kind: Kind, options: ReadOptions) -> Found:
    def load(matrix: Any, var: str) -> Found:
        counts = _read_matrix(matrix)
        with warnings.catch_warnings():
            # anndata warns about each part of a file in an older layout.
            warnings.simplefilter("ignore")
            obs, features = _read_table(root, "obs"), with_index(_read_table(root, var))
            return Found("h5ad", counts, obs, features, _read_embeddings(root, len(obs)))

    places = {name: (f"layers/{name}", "var") for name in root.get("layers", ())}
    places |= {"X": ("X", "var")}
    places |= {"raw": ("raw.X", "raw.var") if "raw.X" in root else ("raw/X", "raw/var")}
    layers = []
    for name, (path, var) in places.items():
        matrix = root.get(path)
        values = matrix["data"] if isinstance(matrix, h5py.Group) else matrix
        if values is not None and values.shape:
            limits.check_matrix(*_shape(matrix))
            layers.append(_layer(name, values, partial(load, matrix, var)))
    return _read_best(layers, kind, options)


def _layer(name: str, values: Any, load: Any) -> Layer:
    return Layer(name, peek(values), load, automatic=not is_partial(name))


def _read_best(layers: list[Layer], kind: Kind, options: ReadOptions) -> Found:
    return read_layer(sorted(layers, key=lambda one: counts_first(one.name)), kind, options.layer)


def _shape(matrix: h5py.Group | h5py.Dataset) -> tuple[int, int]:
    if isinstance(matrix, h5py.Dataset):
        n_rows, n_columns = matrix.shape
    else:
        n_rows, n_columns = matrix.attrs["shape" if "shape" in matrix.attrs else "h5sparse_shape"]
    return int(n_rows), int(n_columns)


def _read_matrix(matrix: h5py.Group | h5py.Dataset) -> Sparse:
    if isinstance(matrix, h5py.Dataset):
        return read_dense(matrix)
    layout = as_text(matrix.attrs.get("encoding-type") or matrix.attrs["h5sparse_format"])
    if layout.startswith("csc"):
        return read_compressed(matrix, _shape(matrix)[::-1]).T
    return read_compressed(matrix, _shape(matrix))


def _read_table(root: h5py.File, path: str) -> pd.DataFrame:
    if isinstance(root[path], h5py.Group):
        return read_elem(root[path])
    # Before anndata 0.7 a table was one compound array, with the levels of its labels in uns.
    records = root[path][:]
    index, *names = records.dtype.names
    columns = {name: records[name] for name in names if records[name].ndim == 1}
    for name, codes in columns.items():
        if (levels := root.get(f"uns/{name}_categories")) is not None:
            labels = np.array([*as_texts(np.atleast_1d(levels[()])), ""], dtype=object)
            if codes.dtype.kind == "i" and codes.max(initial=0) < len(labels) - 1:
                columns[name] = labels[codes]
    return pd.DataFrame(columns, index=as_texts(records[index]))


def _read_embeddings(root: h5py.File, n_cells: int) -> dict[str, np.ndarray]:
    obsm = root.get("obsm", {})
    if isinstance(obsm, h5py.Dataset):
        return {name: obsm[name] for name in obsm.dtype.names}
    return {
        name: np.asarray(read_elem(item))
        for name, item in obsm.items()
        if item.attrs.get("encoding-type") == "dataframe"
        or (isinstance(item, h5py.Dataset) and is_embedding(item.shape, n_cells))
    }
