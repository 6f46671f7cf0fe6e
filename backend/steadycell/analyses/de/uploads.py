"""Two uploads of cells as the two conditions of one data set."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.question import joined_annotations
from steadycell.analyses.outline import MIN_GENES, list_choices
from steadycell.analyses.shape import Inputs
from steadycell.errors import InputError

_LEAST_SHARED_COUNTS = 0.5


def join_uploads(inputs: Inputs, parameters: Parameters) -> AnnData:
    """The cells of a job. With two uploads, the annotation `upload` tells them apart.

    Only the genes that both list are kept: a gene that one file lacks may have been filtered out
    of it, and as zeros it would be a perfectly stable difference.
    """
    if inputs.cells_b is None:
        return inputs.cells
    uploads = inputs.cells, inputs.cells_b
    names = _common_names(*uploads)
    columns = names[0].isin(names[1]).nonzero()[0]
    columns_b = names[1].get_indexer(names[0][columns])
    parts = [_genes_at(uploads[0], columns), _genes_at(uploads[1], columns_b)]
    for upload, part in zip(uploads, parts, strict=True):
        if len(columns) < MIN_GENES or _total(part) < _LEAST_SHARED_COUNTS * _total(upload.X):
            raise InputError(
                f"The two uploads share only {len(columns):,} genes. The first has names like "
                f"{list_choices(names[0][:3])} and the second like {list_choices(names[1][:3])}. "
                "Both need the same species and the same kind of gene identifier."
            )
    counts = sparse.vstack(parts, format=parts[0].format)
    obs = joined_annotations(uploads[0].obs, uploads[1].obs, parameters)
    joined = AnnData(counts, obs=obs, var=uploads[0].var.iloc[columns].copy())
    has_counts = counts @ np.ones(len(columns), counts.dtype) > 0
    return joined if has_counts.all() else joined[has_counts].copy()


def _genes_at(cells: AnnData, columns: np.ndarray) -> sparse.csc_array:
    return cells.X if np.array_equal(columns, np.arange(cells.n_vars)) else cells.X[:, columns]


def _total(counts: sparse.csc_array) -> float:
    return counts.data.sum(dtype=float)


def _common_names(first: AnnData, second: AnnData) -> tuple[pd.Index, pd.Index]:
    """Each upload's gene names, or its other identifiers where more of those match."""

    def kinds(cells: AnnData) -> list[pd.Index]:
        if "gene_id" not in cells.var:
            return [cells.var_names]
        ids = pd.Index(cells.var["gene_id"].astype(object))
        return [cells.var_names, ids.where(ids.notna() & ~ids.duplicated(), cells.var_names)]

    pairs = [(a, b) for a in kinds(first) for b in kinds(second) if a.is_unique and b.is_unique]
    return max(pairs, key=lambda pair: pair[0].isin(pair[1]).sum())
