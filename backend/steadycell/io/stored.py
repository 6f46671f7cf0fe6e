"""A data set as it is kept after reading: a folder whose small parts load without the counts.

The web process loads those parts, so anndata is imported only where it is needed.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from steadycell.errors import InputError
from steadycell.files import atomic_path
from steadycell.io.description import Description
from steadycell.io.qc import cell_qc

if TYPE_CHECKING:
    from anndata import AnnData

FORMAT_VERSION = 1


def write_dataset(adata: "AnnData", folder: Path) -> None:
    """Store what `read_cells` or `read_bulk` returned. The description is written last."""
    from anndata.io import write_elem

    from steadycell.io.summary import READING, describe

    description = describe(adata)
    is_cells = description.kind == "cells"
    with atomic_path(folder / "counts.h5") as path, h5py.File(path, "w") as file:
        write_elem(file, "X", adata.X.tocsc() if is_cells else adata.X)
        write_elem(file, "obsm", dict(adata.obsm))
    tables = {"annotations": adata.obs, "genes": adata.var}
    if is_cells:
        tables["qc"] = cell_qc(adata)
    for name, table in tables.items():
        with atomic_path(folder / f"{name}.parquet") as path:
            table.to_parquet(path, index=True)
    manifest = {
        "version": FORMAT_VERSION,
        "description": description.model_dump(),
        "reading": adata.uns.get(READING),
    }
    with atomic_path(folder / "description.json") as path:
        path.write_text(json.dumps(manifest), encoding="utf-8")


def load_dataset(folder: Path) -> "AnnData":
    """The whole data set; cells come gene by gene (CSC)."""
    from anndata import AnnData
    from anndata.io import read_elem

    from steadycell.io.summary import READING

    manifest = _manifest(folder)
    uns = {"notes": manifest["description"]["notes"]}
    if manifest["reading"]:
        uns[READING] = manifest["reading"]
    with h5py.File(folder / "counts.h5") as file:
        return AnnData(
            read_elem(file["X"]),
            obs=load_annotations(folder),
            var=pd.read_parquet(folder / "genes.parquet"),
            obsm=read_elem(file["obsm"]),
            uns=uns,
        )


def load_description(folder: Path) -> Description:
    return Description.model_validate(_manifest(folder)["description"])


def load_annotations(folder: Path) -> pd.DataFrame:
    """Cell annotations, or a bulk's sample sheet, indexed by name."""
    return pd.read_parquet(folder / "annotations.parquet")


def load_qc(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / "qc.parquet")


def load_gene_names(folder: Path) -> pd.Index:
    return pd.read_parquet(folder / "genes.parquet", columns=[]).index


def load_gene(folder: Path, gene: str) -> np.ndarray:
    """One gene's log1p(count / total × 10,000) in every cell."""
    from steadycell.sample import NORMALISED_TOTAL

    names = load_gene_names(folder)
    if gene not in names:
        raise InputError(f"There is no gene '{gene}' in these cells.")
    column = names.get_loc(gene)
    totals = pq.read_table(folder / "qc.parquet", columns=["total_counts"])[0].to_numpy()
    counts = np.zeros(len(totals))
    with h5py.File(folder / "counts.h5") as file:
        start, stop = file["X/indptr"][column : column + 2]
        counts[file["X/indices"][start:stop]] = file["X/data"][start:stop]
    return np.log1p(counts / totals * NORMALISED_TOTAL)


def _manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / "description.json").read_text(encoding="utf-8"))
    if manifest["version"] != FORMAT_VERSION:
        raise InputError("This data set was stored by another version. Upload it again.")
    return manifest
