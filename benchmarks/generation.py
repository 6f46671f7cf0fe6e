"""Fit and draw 50 samples at the paper's size, beside scdesigner. Each runs in its own process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import pandas as pd

from benchmarks.harness import FOLDER, paper_size, peak_megabytes, peer_python, report

N_SAMPLES = 50


def steadycell_steps(cells, bulk):
    import steadycell

    # Loading the compiled kernels is the counterpart of importing PyTorch, and neither is timed.
    tiny = steadycell.simulate(n_cells=400, n_genes=100)
    steadycell.fit(tiny.cells, tiny.bulk).sample(1)
    return lambda: steadycell.fit(cells, bulk), lambda model, number: model.sample(number)


def scdesigner_steps(cells, bulk):
    import scanpy
    from scdesigner.simulators import NegBinCopula

    def fit():
        logs = scanpy.pp.normalize_total(cells, copy=True)
        scanpy.pp.log1p(logs)
        scores = scanpy.pp.pca(logs.X, 10)
        obs = pd.DataFrame(scores / scores.std(axis=0), cells.obs_names).add_prefix("PC")
        # Its default covariance fails with more genes than cells. Its default 500 epochs take
        # three minutes more, and would flatter steadycell.
        model = NegBinCopula("~ " + " + ".join(obs), estimator="oas")
        counts = anndata.AnnData(cells.X.toarray().astype("float32"), obs=obs, var=cells.var)
        model.fit(counts, max_epochs=20)
        return model

    return fit, lambda model, number: model.sample()


def measure(tool, folder):
    cells = anndata.read_h5ad(folder / "cells.h5ad")
    steps = {"steadycell": steadycell_steps, "scdesigner": scdesigner_steps}[tool]
    fit, draw = steps(cells, pd.read_csv(folder / "bulk.csv", index_col=0))
    started = time.process_time()
    model = fit()
    fitted = time.process_time()
    for number in range(1, N_SAMPLES + 1):
        assert draw(model, number).shape == cells.shape
    ended = time.process_time()
    figures = {
        "tool": tool,
        "fit, s": fitted - started,
        "a sample, s": (ended - fitted) / N_SAMPLES,
        "all, s": ended - started,
        "peak MB": peak_megabytes(),
    }
    (folder / f"{tool}.json").write_text(json.dumps(figures))


def main():
    rows, (cells, bulk) = [], paper_size()
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as name:
        cells.write_h5ad(Path(name, "cells.h5ad"))
        bulk.to_csv(Path(name, "bulk.csv"))
        for tool, python in (("steadycell", sys.executable), ("scdesigner", peer_python())):
            command = [python, "-m", "benchmarks.generation", tool, name]
            subprocess.run(command, cwd=FOLDER.parent, env=one_core, check=True)
            rows.append(json.loads(Path(name, f"{tool}.json").read_text()))
    report("generation", [row | {"ratio": row["all, s"] / rows[0]["all, s"]} for row in rows])


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
