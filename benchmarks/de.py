"""The six tests beside scanpy, illico and Seurat, on B cells against T cells.

    python -m benchmarks.de [--no-seurat]

Our time runs from raw counts to adjusted p-values and fold changes. The peers get their data
already normalised, and the best of their layouts and modes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
from scipy import io

from benchmarks import harness
from steadycell.differential.compare import TESTS, compare
from steadycell.differential.sides import Sides
from steadycell.sample import Sample
from steadycell.simulation import simulate
from steadycell.threads import one_thread

PYTHON_PEERS = """
import json, os, sys, time
os.environ["TQDM_DISABLE"] = "1"
import anndata, illico, loguru, scanpy
loguru.logger.remove()

def seconds(function):
    times = []
    for _ in range(3):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)

def with_scanpy(cells):
    scanpy.tl.rank_genes_groups(cells, "group", groups=["a"], reference="b", method="wilcoxon")

def with_illico(cells, reference, rust):
    illico.asymptotic_wilcoxon(
        cells, True, "group", reference, groups=["a"], precompile=False, use_rust=rust
    )

by_cell = anndata.read_h5ad(sys.argv[1])
scanpy.pp.normalize_total(by_cell, target_sum=1e4)
scanpy.pp.log1p(by_cell)
by_gene = anndata.AnnData(by_cell.X.tocsc(), obs=by_cell.obs, var=by_cell.var)
layouts = by_cell, by_gene
modes = [(c, r, rust) for c in layouts for r in ("b", None) for rust in (True, False)]
print(json.dumps({
    "scanpy": min(seconds(lambda: with_scanpy(cells)) for cells in layouts),
    "illico": min(seconds(lambda: with_illico(*mode)) for mode in modes),
}))
"""
SEURAT = """
suppressMessages(library(Seurat))
folder <- commandArgs(TRUE)[1]
counts <- as(Matrix::readMM(file.path(folder, "counts.mtx")), "CsparseMatrix")
dimnames(counts) <- list(paste0("g", seq_len(nrow(counts))), paste0("c", seq_len(ncol(counts))))
cells <- NormalizeData(CreateSeuratObject(counts), verbose = FALSE)
Idents(cells) <- readLines(file.path(folder, "groups.txt"))
for (test in c("wilcox", "t", "bimod", "LR", "poisson", "negbinom")) {
  used <- system.time(suppressWarnings(FindMarkers(
    cells, "a", "b", test.use = test, logfc.threshold = 0, min.pct = 0, verbose = FALSE
  )))
  cat(tolower(test), used[["user.self"]] + used[["sys.self"]], "\\n")
}
"""


def two_groups(cells, column, first, second):
    cells = cells[cells.obs[column].isin([first, second])]
    groups = np.where(cells.obs[column] == first, "a", "b")
    return anndata.AnnData(cells.X.copy(), obs={"group": groups}, var=cells.var[[]])


def our_seconds(cells, tests):
    sample = Sample.of(cells)
    sides = Sides((cells.obs["group"] == "b").to_numpy(np.uint8), 1)
    with one_thread():
        return harness.cpu_seconds(lambda: compare(sample, sides, tests), repeat=3)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def python_peer_seconds(cells, folder):
    cells.write_h5ad(folder / "cells.h5ad")
    printed = output_of(harness.peer_python(), "-c", PYTHON_PEERS, folder / "cells.h5ad")
    return json.loads(printed.splitlines()[-1])


def seurat_seconds(cells, folder):
    io.mmwrite(folder / "counts.mtx", cells.X.T)
    (folder / "groups.txt").write_text("\n".join(cells.obs["group"]) + "\n")
    (folder / "tests.R").write_text(SEURAT)
    lines = output_of(harness.rscript(), folder / "tests.R", folder).splitlines()
    return {test: float(seconds) for test, seconds in map(str.split, lines)}


def row(cells, tests, peer, peer_seconds):
    seconds = our_seconds(cells, tests)
    return {
        "cells": cells.n_obs,
        "genes": cells.n_vars,
        "test": tests[0] if len(tests) == 1 else "all six",
        "peer": peer,
        "peer_seconds": peer_seconds,
        "seconds": seconds,
        "times_faster": peer_seconds / seconds,
    }


def main():
    small = two_groups(harness.paper_size()[0], "subpop", "B cell", "T cell")
    whole = anndata.read_h5ad(harness.shared("data", "pbmc", "sc.h5ad"))
    large = simulate(n_cells=10_000, n_genes=3000, n_types=2, depth=1000).cells
    inputs = (
        small,
        two_groups(whole, "subpop", "B cell", "T cell"),
        two_groups(large, "cell_type", "type_1", "type_2"),
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for cells in inputs:
            peers = python_peer_seconds(cells, Path(folder))
            rows += [row(cells, ["wilcox"], *peer) for peer in peers.items()]
        if "--no-seurat" not in sys.argv:
            seurat = seurat_seconds(small, Path(folder))
            rows += [row(small, [test], "Seurat", seconds) for test, seconds in seurat.items()]
            rows.append(row(small, list(TESTS), "Seurat", sum(seurat.values())))
    harness.report("de", rows)


if __name__ == "__main__":
    main()
