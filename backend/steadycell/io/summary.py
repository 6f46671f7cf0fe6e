"""Describing a data set that has been read."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.io.description import Description

READING = "steadycell_reading"
"""The entry of `uns` that holds what the file was like before it was cleaned."""

_MAX_LEVELS = 200


def describe(adata: AnnData) -> Description:
    """What `read_cells` or `read_bulk` found, with the annotations as they are now."""
    is_cells = sparse.issparse(adata.X)
    reading = adata.uns.get(READING) or {
        "format": "AnnData",
        "n_genes": adata.n_vars,
        "n_observations": adata.n_obs,
        "total_counts": adata.X.sum(),
    }
    return Description(
        kind="cells" if is_cells else "bulk",
        **reading,
        n_kept=adata.n_obs,
        n_genes_kept=adata.n_vars,
        n_nonzero=adata.X.nnz if is_cells else np.count_nonzero(adata.X),
        annotations=_group_sizes(adata.obs),
        embeddings=list(adata.obsm),
        notes=list(adata.uns.get("notes", [])),
    )


def _group_sizes(annotations: pd.DataFrame) -> dict[str, dict[str, int]]:
    sizes = {}
    for name, labels in annotations.select_dtypes("category").items():
        counts = labels.value_counts(sort=False)
        if 0 < len(used := counts[counts > 0]) <= _MAX_LEVELS:
            sizes[str(name)] = {str(level): int(count) for level, count in used.items()}
    return sizes
