"""A synthetic sample as a file that Seurat and scanpy open."""

import gzip
import io
import zipfile
from pathlib import Path
from typing import Literal

import anndata
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.io import mmwrite

from steadycell.files import atomic_path
from steadycell.spreadsheets import csv_bytes


def write_sample(adata: AnnData, path: Path, format: Literal["h5ad", "10x"]) -> None:
    """Write an h5ad file, or Cell Ranger's three files and annotations.csv.

    Those go into a zip archive if `path` ends in .zip, and otherwise into the folder `path`.
    """
    if format == "h5ad":
        _write_h5ad(adata, path)
    elif path.suffix == ".zip":
        with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in _tenx_files(adata).items():
                archive.writestr(name, content)
    else:
        for name, content in _tenx_files(adata).items():
            with atomic_path(path / name) as temporary:
                temporary.write_bytes(content)


def _write_h5ad(adata: AnnData, path: Path) -> None:
    plain = AnnData(
        sparse.csr_matrix(adata.X),
        obs=storable(adata.obs),
        var=storable(adata.var),
        obsm=dict(adata.obsm),
        uns=dict(adata.uns),
    )
    with atomic_path(path) as temporary:
        anndata.io.write_h5ad(temporary, plain, compression="gzip", compression_opts=1)


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """Plain Python strings, which every version of anndata reads, and names that HDF5 allows."""
    table = table.set_axis(pd.Index(table.index, dtype=object, name=None)).rename(
        columns=lambda name: {"_index": "index", ".": "_"}.get(name, name.replace("/", "_"))
    )
    for name in table.select_dtypes(exclude=["number", "bool"]):
        labels = table[name].astype("category")
        levels = pd.Index(labels.cat.categories, dtype=object)
        table[name] = pd.Categorical.from_codes(labels.cat.codes, levels)
    return table.rename_axis(None)


def _tenx_files(adata: AnnData) -> dict[str, bytes]:
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.csr_array(adata.X).T, field="integer", symmetry="general")
    symbols = adata.var_names.to_series()
    ids = adata.var.get("gene_id", symbols).astype(object).fillna("")
    features = (
        f"{gene_id or symbol}\t{symbol}\tGene Expression\n"
        for gene_id, symbol in zip(ids, symbols, strict=True)
    )
    texts = {
        "matrix.mtx.gz": matrix.getvalue(),
        "features.tsv.gz": "".join(features).encode(),
        "barcodes.tsv.gz": "".join(f"{name}\n" for name in adata.obs_names).encode(),
    }
    files = {name: gzip.compress(text, compresslevel=1, mtime=0) for name, text in texts.items()}
    if len(adata.obs.columns):
        named = adata.obs.rename_axis("barcode").reset_index(allow_duplicates=True)
        files["annotations.csv"] = csv_bytes(named.loc[:, ~named.columns.duplicated()])
    return files
