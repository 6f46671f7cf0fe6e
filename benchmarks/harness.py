"""What all benchmarks share: clocks, peers, the paper's data size and the printed table."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).resolve().parent
RESULTS = FOLDER / "results"
PEERS = ("scdesigner", "illico", "scstability", "scanpy", "igraph", "numba>=0.63")


def cpu_seconds(function, repeat=3):
    """The least CPU time of some calls, which leaves out compilation if there are two or more."""
    times = []
    for _ in range(repeat):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes():
    """This process's peak resident memory (Linux). getrusage would count its parent's too."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def in_fresh_process(function, *arguments):
    """So that the memory of earlier work does not count."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed_analysis(analysis, files, **settings):
    """From files to a result, with the kernels loaded."""
    return in_fresh_process(_timed_here, analysis, files, settings)


def _timed_here(analysis, files, settings):
    import steadycell
    from steadycell.warm import warm_up

    warm_up()
    started, cpu_started = time.perf_counter(), time.process_time()
    result = getattr(steadycell, analysis)(*files, **settings)
    row = {"draws": result.draws_done, "seconds": time.perf_counter() - started}
    if settings["workers"] == 1:
        row["cpu_seconds"] = time.process_time() - cpu_started
    return row | {"peak_megabytes": peak_megabytes()}


def report(name, rows):
    """Print rows (dicts) as a table, and keep them in results/NAME.csv."""
    table = pd.DataFrame(rows)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False)
    print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}", flush=True)


def save_picture(figure, path, width=560, height=440):
    from playwright.sync_api import sync_playwright

    figure.update_layout(width=width, height=height, margin={"t": 20, "r": 20})
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".main-svg").first.screenshot(path=path)


def shared(*parts):
    path = FOLDER.parents[1].joinpath("shared", *parts)
    if not path.exists():
        sys.exit(f"This benchmark needs {path}.")
    return path


def paper_size():
    """1,614 PBMCs × 2,000 variable genes, and 21 samples of the blood bulk (genes × samples)."""
    import anndata
    import numpy as np

    from steadycell.clustering.features import variable_genes

    cells = anndata.read_h5ad(shared("data", "pbmc", "sc.h5ad"))
    bulk = pd.read_csv(shared("data", "pbmc", "bulk.csv.gz"), index_col=0).iloc[:, :21]
    cells = cells[np.sort(np.random.default_rng(0).permutation(cells.n_obs)[:1614])]
    usable = (cells.X.getnnz(axis=0) > 0.05 * cells.n_obs) & cells.var_names.isin(bulk.index)
    cells = cells[:, usable]
    cells = cells[:, np.sort(variable_genes(cells.X.tocsc(), 2000))].copy()
    return cells, bulk.loc[cells.var_names]


def peer_python():
    """The Python of an environment that holds the peers, which is made on first use."""
    folder = FOLDER / ".peers"
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "--clear", "--python", "3.12", folder], check=True)
        subprocess.run(["uv", "pip", "install", "--python", python, *PEERS], check=True)
        (folder / "ready").touch()
    return python


def rscript():
    """An Rscript that has Seurat (conda-forge's r-seurat)."""
    found = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    return found or sys.exit("This benchmark needs Seurat: set RSCRIPT to its Rscript.")
