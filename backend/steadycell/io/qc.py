"""The three figures by which cells are filtered."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from steadycell.io.found import Sparse

if TYPE_CHECKING:
    from anndata import AnnData

_PART = 1 << 22

# Symbols (MT-CO1, mt-Co1, the fly's mt:CoI, R's MT.CO1), then the Ensembl ids of the human
# mitochondrial protein and rRNA genes and of the mouse's whole mitochondrial genome.
_MITOCHONDRIAL = (
    r"(?i)(?:\w+_)?MT[-:.][A-Z]"
    r"|ENSG00000(?:198(?:695|712|727|763|786|804|840|886|888|899|938)|210082|211459|212907|228253)"
    r"|ENSMUSG0000006(?:43(?:3[6-9]|[4-6]\d|7[0-2])|5947)"
)


def cell_qc(cells: "AnnData") -> pd.DataFrame:
    """total_counts, n_genes and mito_share (0 to 1) for cells that `read_cells` returned."""
    counts = cells.X
    totals = cell_totals(counts)
    mitochondrial = np.flatnonzero(cells.var_names.str.match(_MITOCHONDRIAL))
    return pd.DataFrame(
        {
            "total_counts": totals,
            "n_genes": _genes_detected(counts),
            "mito_share": cell_totals(counts[:, mitochondrial]) / np.maximum(totals, 1),
        },
        index=cells.obs_names,
    )


def cell_totals(counts: Sparse) -> np.ndarray:
    """Row sums of int32 counts. Summing in int32 spares a wider copy of the whole matrix."""
    return (counts @ np.ones(counts.shape[1], np.int32)).astype(np.int64)


def _genes_detected(counts: Sparse) -> np.ndarray:
    if counts.format == "csr":
        return np.diff(counts.indptr).astype(np.int64)
    detected = np.zeros(counts.shape[0], np.int64)
    # bincount widens its input to int64, so it gets a part at a time.
    for start in range(0, counts.nnz, _PART):
        detected += np.bincount(counts.indices[start : start + _PART], minlength=len(detected))
    return detected
