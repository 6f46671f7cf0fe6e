"""Describing a data set that has been read."""

import json

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.genes.species import detect_species
from steadycell.io.description import Description
from steadycell.io.found import Found

READING = "steadycell_reading"
"""The entry of `uns` that holds, as JSON, what the file was like before it was cleaned."""

_MAX_LEVELS = 200


def with_reading(
    adata: AnnData, found: Found, targets: np.ndarray, total: float, min_counts: int | None = None
) -> AnnData:
    """Record in `uns` the notes and what `describe` tells of the file."""
    reading = {
        "format": found.format,
        "n_genes": int(np.count_nonzero(targets >= 0)),
        "n_observations": len(found.observations),
        "total_counts": round(float(total), 6),
        "layer": found.layer,
        "min_counts": min_counts,
        "choices": found.choices,
    }
    adata.uns.update({"notes": list(dict.fromkeys(found.notes)), READING: json.dumps(reading)})
    return adata


def describe(adata: AnnData) -> Description:
    """What `read_cells` or `read_bulk` found, with the annotations as they are now."""
    is_cells = sparse.issparse(adata.X)
    reading = json.loads(adata.uns.get(READING, "{}")) or {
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
        n_nonzero=adata.X.nnz if is_cells else int(np.count_nonzero(adata.X)),
        species=detect_species(adata.var),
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
