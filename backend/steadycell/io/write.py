"""A synthetic sample as a file that Seurat and scanpy open."""

import gzip
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

import anndata
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from anndata import AnnData
from scipy import sparse

from steadycell.files import atomic_path
from steadycell.spreadsheets import csv_bytes

_CELLS_AT_ONCE = 1000
Writer = Callable[[Any], object]


def write_sample(adata: AnnData, path: Path, format: Literal["h5ad", "10x"]) -> None:
    """Write an h5ad file, or Cell Ranger's three files and annotations.csv.

    Those go into a zip archive if `path` ends in .zip, and otherwise into the folder `path`.
    """
    if format == "h5ad":
        _write_h5ad(adata, path)
    elif path.suffix == ".zip":
        with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, write in _tenx_files(adata).items():
                with archive.open(name, "w", force_zip64=True) as member:
                    _write_member(name, member, write)
    else:
        for name, write in _tenx_files(adata).items():
            with atomic_path(path / name) as temporary, temporary.open("wb") as file:
                _write_member(name, file, write)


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


def _tenx_files(adata: AnnData) -> dict[str, Writer]:
    def text(lines: Iterable[str]) -> Writer:
        return lambda file: file.write("".join(f"{line}\n" for line in lines).encode())

    symbols = adata.var_names.to_series()
    ids = adata.var.get("gene_id", symbols).astype(object).fillna("")
    files: dict[str, Writer] = {
        "matrix.mtx.gz": partial(_write_matrix, sparse.csr_array(adata.X)),
        "features.tsv.gz": text(
            f"{gene_id or symbol}\t{symbol}\tGene Expression"
            for gene_id, symbol in zip(ids, symbols, strict=True)
        ),
        "barcodes.tsv.gz": text(adata.obs_names),
    }
    if len(adata.obs.columns):
        named = adata.obs.rename_axis("barcode").reset_index(allow_duplicates=True)
        table = csv_bytes(named.loc[:, ~named.columns.duplicated()])
        files["annotations.csv"] = lambda file: file.write(table)
    return files


def _write_matrix(counts: sparse.csr_array, file: IO[bytes]) -> None:
    """Genes × cells, in blocks: SciPy's writer holds the counts several times over."""
    n_cells, n_genes = counts.shape
    file.write(b"%%MatrixMarket matrix coordinate integer general\n")
    file.write(f"{n_genes} {n_cells} {counts.nnz}\n".encode())
    layout = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ")
    for first in range(0, n_cells, _CELLS_AT_ONCE):
        block = counts[first : first + _CELLS_AT_ONCE].astype(int).tocoo()
        entries = {"gene": block.col + 1, "cell": block.row + first + 1, "count": block.data}
        pyarrow.csv.write_csv(pa.table(entries), file, layout)


def _write_member(name: str, file: IO[bytes], write: Writer) -> None:
    if not name.endswith(".gz"):
        write(file)
        return
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
        write(packed)
