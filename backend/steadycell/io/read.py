"""The two calls that turn whatever a user brings into counts."""

from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.io.options import ReadOptions
from steadycell.io.summary import describe

__all__ = ["describe", "read_bulk", "read_cells"]


def read_cells(source: Any, options: ReadOptions | None = None) -> AnnData:
    adata = _load(source)
    counts = adata.X if sparse.issparse(adata.X) else sparse.csr_matrix(adata.X)
    counts = counts.astype(np.int32)
    counts.eliminate_zeros()
    counts.sort_indices()
    cells = _rebuilt(adata, counts)
    kept = np.asarray(counts.sum(axis=1)).ravel() > 0
    return cells if kept.all() else cells[kept].copy()


def read_bulk(source: Any, options: ReadOptions | None = None) -> AnnData:
    adata = _load(source)
    return _rebuilt(adata, np.asarray(adata.X, np.float64))


def _load(source: Any) -> AnnData:
    if isinstance(source, AnnData):
        return source
    if not isinstance(source, pd.DataFrame):
        path = Path(source[0] if isinstance(source, list) else source)
        path = min(path.iterdir()) if path.is_dir() else path
        if path.suffix == ".h5ad":
            return anndata.read_h5ad(path)
        source = pd.read_csv(path, sep="\t" if ".tsv" in path.name else ",", index_col=0)
    return AnnData(source.groupby(level=0, sort=False).sum().T)


def _rebuilt(adata: AnnData, values: Any) -> AnnData:
    labels = adata.obs.select_dtypes(exclude="number").columns
    return AnnData(
        values,
        obs=adata.obs.astype(dict.fromkeys(labels, "category")),
        var=adata.var.rename(columns={"gene_ids": "gene_id"}).filter(["gene_id"]),
        obsm=dict(adata.obsm),
        uns={"notes": list(adata.uns.get("notes", []))},
    )
