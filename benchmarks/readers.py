"""Reading a large matrix in each format: CPU time against scanpy, and peak memory.

    python -m benchmarks.readers [CELLS] [FORMAT ...]

Each read runs in a fresh process that has first read a small file, so imports and compilation are
left out of the time and kept in the memory. `stored_mb` is the peak after also writing the stored
form. The rds files need Seurat (RSCRIPT).
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
from isal import igzip
from scipy.io import mmwrite

from benchmarks.datasets import simulated_files
from benchmarks.harness import report, rscript

SMALL = 300
SEURAT = """
suppressMessages(library(Seurat))
paths <- commandArgs(TRUE)
setwd(paths[1])
numbers <- function(name) readBin(name, "integer", file.size(name) / 4)
names <- lapply(c("genes", "cells"), readLines)
counts <- new("dgCMatrix", i = numbers("indices"), p = numbers("indptr"),
              x = as.numeric(numbers("data")), Dim = lengths(names), Dimnames = names)
object <- NormalizeData(suppressWarnings(CreateSeuratObject(counts)), verbose = FALSE)
out <- gzfile(paths[2], "wb", compression = 1); saveRDS(object, out); close(out)
"""


def symbols(cells):
    """As in Cell Ranger's references, a few symbols stand for two genes."""
    names = cells.var_names.to_numpy(dtype="S").copy()
    names[1::1000] = names[::1000][: len(names[1::1000])]
    return names


def gene_ids(cells):
    return np.array([f"ENSG{number:011}" for number in range(cells.n_vars)], dtype="S")


def write_h5ad(cells, path, compression=None):
    cells.X = cells.X.astype(np.float32)
    cells.write_h5ad(path, compression=compression)


def write_tenx_hdf5(cells, path):
    parts = {
        "data": cells.X.data.astype(np.int32),
        "indices": cells.X.indices.astype(np.int64),
        "indptr": cells.X.indptr.astype(np.int64),
        "shape": np.array(cells.shape[::-1], np.int32),
        "barcodes": cells.obs_names.to_numpy(dtype="S"),
        "features/id": gene_ids(cells),
        "features/name": symbols(cells),
        "features/feature_type": np.full(cells.n_vars, b"Gene Expression"),
        "features/genome": np.full(cells.n_vars, b"GRCh38"),
    }
    with h5py.File(path, "w") as file:
        for name, values in parts.items():
            chunks = (min(len(values), 80_000),)
            file.create_dataset(
                f"matrix/{name}", data=values, chunks=chunks, compression="gzip", shuffle=True
            )


def write_tenx_folder(cells, path):
    path.mkdir()
    with igzip.open(path / "matrix.mtx.gz", "wb", compresslevel=2) as file:
        mmwrite(file, cells.X.T, field="integer", symmetry="general")
    rows = zip(gene_ids(cells), symbols(cells), strict=True)
    features = b"".join(b"%b\t%b\tGene Expression\n" % row for row in rows)
    (path / "features.tsv.gz").write_bytes(igzip.compress(features))
    barcodes = "".join(f"{name}\n" for name in cells.obs_names)
    (path / "barcodes.tsv.gz").write_bytes(igzip.compress(barcodes.encode()))


def write_seurat(cells, path):
    with tempfile.TemporaryDirectory() as folder:
        for name in ("data", "indices", "indptr"):
            getattr(cells.X, name).astype(np.int32).tofile(Path(folder, name))
        Path(folder, "genes").write_text("\n".join([*cells.var_names, ""]))
        Path(folder, "cells").write_text("\n".join([*cells.obs_names, ""]))
        Path(folder, "write.R").write_text(SEURAT)
        subprocess.run([rscript(), Path(folder, "write.R"), folder, path], check=True)


# For each format: the file's name, its writer, and scanpy's reader.
FORMATS = {
    "10x": ("tenx", write_tenx_folder, "read_10x_mtx"),
    "10x-h5": ("tenx.h5", write_tenx_hdf5, "read_10x_h5"),
    "h5ad-gzip": ("gzip.h5ad", lambda *given: write_h5ad(*given, "gzip"), "read_h5ad"),
    "h5ad": ("plain.h5ad", write_h5ad, "read_h5ad"),
    "rds": ("seurat.rds", write_seurat, None),
}


def file_of(format, n_cells):
    name, write, _ = FORMATS[format]
    source = simulated_files(n_cells)[0]
    path = source.with_name(name)
    if not path.exists():
        cells = anndata.read_h5ad(source)
        cells.X = cells.X.tocsr()
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            write(cells, Path(folder, name))
            Path(folder, name).rename(path)
    return path


def peak_megabytes():
    """Unlike ru_maxrss, this is not inherited from the parent process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure(reader, small, large):
    from steadycell.io.read import read_cells
    from steadycell.io.stored import write_dataset

    if reader != "steadycell":
        import scanpy

    read = read_cells if reader == "steadycell" else getattr(scanpy, reader)
    read(small)
    times = []
    for _ in range(2):
        cells = None
        started = time.process_time()
        cells = read(large)
        times.append(time.process_time() - started)
    found = {"seconds": min(times), "mb": peak_megabytes(), "values": int(cells.X.nnz)}
    if reader == "steadycell":
        with tempfile.TemporaryDirectory() as folder:
            write_dataset(cells, Path(folder))
        found["stored_mb"] = peak_megabytes()
    found["total"] = int(cells.X.data.sum(dtype=np.float64))
    print(json.dumps(found))


def in_fresh_process(reader, paths):
    call = f"from benchmarks.readers import measure; measure({reader!r}, *{list(map(str, paths))})"
    command = [sys.executable, "-W", "ignore", "-c", call]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main(n_cells=100_000, *formats):
    rows, totals = [], set()
    for format in formats or FORMATS:
        paths = [file_of(format, size) for size in (SMALL, int(n_cells))]
        ours = in_fresh_process("steadycell", paths)
        totals.add(ours.pop("total"))
        row = {"format": format, "cells": int(n_cells), **ours}
        if reader := FORMATS[format][2]:
            peer = in_fresh_process(reader, paths)
            totals.add(peer["total"])
            row |= {"scanpy_seconds": peer["seconds"], "scanpy_mb": peer["mb"]}
            row["times_faster"] = peer["seconds"] / ours["seconds"]
        rows.append(row)
    if len(totals) > 1:
        sys.exit(f"The readers disagree on the total of the counts: {totals}")
    report("readers", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
