"""Cell Ranger's HDF5 matrices, versions 2 and 3, and CellBender's in the same layouts."""

import h5py
import pandas as pd
from scipy import sparse

from steadycell.io import limits
from steadycell.io.formats.hdf5 import read_compressed
from steadycell.io.found import Found
from steadycell.io.labels import as_texts

_FEATURE_COLUMNS = {
    "gene_id": ("features/id", "genes"),
    "gene_name": ("features/name", "gene_names"),
    "feature_type": ("features/feature_type",),
    "genome": ("features/genome",),
}


def tenx_groups(root: h5py.File) -> dict[str, h5py.Group]:
    """Version 3 has one group, `matrix`. Version 2 has one for each genome."""
    return {
        name: group
        for name, group in root.items()
        if isinstance(group, h5py.Group) and {"barcodes", "indptr", "shape"} <= set(group)
    }


def read_tenx_hdf5(root: h5py.File) -> Found:
    parts = {name: _read_group(group) for name, group in tenx_groups(root).items()}
    return _side_by_side(parts) if len(parts) > 1 else next(iter(parts.values()))


def _read_group(group: h5py.Group) -> Found:
    n_genes, n_barcodes = (int(size) for size in group["shape"][:2])
    limits.check_matrix(n_barcodes, n_genes, len(group["data"]))
    features = {
        column: as_texts(group[path][: n_genes + 1])
        for column, paths in _FEATURE_COLUMNS.items()
        for path in paths
        if path in group
    }
    barcodes = pd.Index(group["barcodes"].asstr(errors="replace")[: n_barcodes + 1], dtype=object)
    counts = read_compressed(group, (n_barcodes, n_genes))
    return Found("10x HDF5", counts, pd.DataFrame(index=barcodes), pd.DataFrame(features))


def _side_by_side(genomes: dict[str, Found]) -> Found:
    """In a filtered file each genome lists only the barcodes that were called for it."""
    lists = [part.observations.index for part in genomes.values()]
    barcodes = lists[0].append(lists[1:]).unique()
    matrices, tables = [], []
    for genome, part in genomes.items():
        entries = part.counts.tocoo()
        rows = barcodes.get_indexer(part.observations.index)[entries.row]
        shape = (len(barcodes), entries.shape[1])
        matrices.append(sparse.csr_matrix((entries.data, (rows, entries.col)), shape=shape))
        tables.append(part.features.assign(genome=genome))
    features = pd.concat(tables, ignore_index=True)
    counts = sparse.hstack(matrices, format="csr")
    return Found("10x HDF5", counts, pd.DataFrame(index=barcodes), features)
