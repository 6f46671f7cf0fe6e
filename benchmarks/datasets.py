"""Simulated inputs of any size, kept on disk because the large ones take minutes to make."""

import anndata
import pandas as pd

from benchmarks.harness import RESULTS
from steadycell.files import atomic_path
from steadycell.io.write import write_sample
from steadycell.simulation import simulate


def simulated_files(n_cells, n_genes=20_000, n_types=10, depth=2500, bulk_samples=44):
    """The paths of an h5ad file of cells and of a CSV file of bulk counts."""
    folder = RESULTS / "data" / f"{n_cells}-{n_genes}-{n_types}-{depth}-{bulk_samples}"
    cells, bulk = folder / "cells.h5ad", folder / "bulk.csv"
    if not cells.exists():
        made = simulate(
            n_cells=n_cells,
            n_genes=n_genes,
            n_types=n_types,
            depth=depth,
            bulk_samples=bulk_samples,
        )
        with atomic_path(bulk) as path:
            made.bulk.to_csv(path)
        with atomic_path(cells) as path:
            made.cells.write_h5ad(path)
    return cells, bulk


def tenx_folder(cells):
    """The cells of an h5ad file as Cell Ranger's matrix folder, beside it."""
    folder = cells.with_name("10x")
    if not folder.exists():
        write_sample(anndata.read_h5ad(cells), folder, "10x")
    return folder


def simulated(*sizes, **options):
    """The cells as AnnData, and the bulk as a genes × samples table."""
    cells, bulk = simulated_files(*sizes, **options)
    return anndata.read_h5ad(cells), pd.read_csv(bulk, index_col=0)
