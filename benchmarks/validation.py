"""The figures of docs/validation.md, and the cost of `validate` and the UMAP.

python -m benchmarks.validation [pbmc] [donors] [simulated] [umap] [large]
"""

import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd

import steadycell
from benchmarks.datasets import simulated_files
from benchmarks.harness import cpu_seconds, peak_megabytes, report, shared
from steadycell.context import Context
from steadycell.embedding.layout import EPOCHS, lay_out, place
from steadycell.embedding.umap import embed
from steadycell.sample import Sample
from steadycell.validation.mixing import real_synthetic_mlisi

_MAPPED_SAMPLES = 20
_COHORTS = 20


def pbmc():
    """Figure 2: the result's own metrics, then again from whole samples drawn cell by cell."""
    cells = steadycell.read_cells(shared("data", "pbmc", "sc.h5ad"))
    bulk = shared("data", "pbmc", "bulk.csv.gz")
    result = steadycell.validate(cells, bulk, workers=1)
    print(result.headline)
    report("validation_pbmc", result.tables["metrics"])

    model = steadycell.fit(cells, bulk)
    embedding, rows, totals = embed(model.real(cells), Context()), [], []
    for scale, n_samples in (0, _MAPPED_SAMPLES), (1, 100):
        values = []
        for index in range(n_samples):
            sample = model.draw(index, scale=scale, seed=0)
            totals += [sample.gene_totals()] * scale
            if index < _MAPPED_SAMPLES:
                values.append(
                    real_synthetic_mlisi(embedding.coordinates, embedding.project(sample))
                )
        low, median, high = np.quantile(values, [0, 0.5, 1])
        rows.append({"metric": f"mLISI, λ = {scale}", "value": median, "low": low, "high": high})

    # Eq. 24 and 25 to the letter: plain CPM, and every gene at its level in the cells.
    fitted, cpm = model.conditions[0].bulk, 1e6 * (totals / np.sum(totals, axis=1, keepdims=True))
    top = np.argsort(-fitted.logs.std(axis=0))[:100]
    logs = (fitted.logs[:, top], np.log(cpm + fitted.pseudo_counts + 1e-12)[:, top])
    pairs = [np.corrcoef(values.T)[np.triu_indices(100, 1)] for values in logs]
    rows.append({"metric": "correlation of correlations", "value": np.corrcoef(pairs)[0, 1]})
    report("validation_pbmc_drawn_cells", rows)


def donors():
    """Figure 3 on the eight donors, then the matching λ with each reference and each bulk."""
    cells = steadycell.read_cells(shared("data", "donors", "kang_8donors.h5ad"))
    bulk = steadycell.read_bulk(shared("data", "pbmc", "bulk.csv.gz"))
    result = steadycell.validate(cells, bulk, sample_by="donor", workers=1)
    print(result.headline)
    metrics = result.tables["metrics"].query("metric == 'variance_rank_correlation'")
    ranks = metrics.drop(columns="metric").rename(columns={"value": "rank_correlation"})
    report("validation_generators", result.tables["generators"].merge(ranks, how="left"))

    other_bulk = shared("data", "bulk", "blood_tb_hiv.csv.gz")
    five = shared("data", "donors", "kang_5donors.h5ad")
    runs = [("8 donors", cells, bulk, donor) for donor in cells.obs["donor"].cat.categories]
    runs += [("8 donors, HIV bulk", cells, other_bulk, None), ("5 donors", five, bulk, None)]
    rows = []
    for name, *data, donor in runs:
        result = steadycell.validate(*data, sample_by="donor", reference_donor=donor, workers=1)
        rows.append({"data": name, **result.facts})
    report("validation_references", pd.DataFrame(rows).drop(columns="verdict"))


def simulated():
    """The fitted λ where donors vary just as the bulk's samples do, so that the truth is 1."""
    rows = []
    for n_donors in (3, 8, 21):
        facts = []
        for seed in range(_COHORTS):
            sizes = {"n_cells": 200 * n_donors, "n_genes": 300, "bulk_samples": 100}
            made = steadycell.simulate(n_donors=n_donors, seed=seed, **sizes)
            result = steadycell.validate(made.cells, made.bulk, sample_by="donor", workers=1)
            facts.append(result.facts)
        scale, low, high = pd.DataFrame(facts).filter(like="suggested").to_numpy(float).T
        rows.append(
            {
                "donors": n_donors,
                "mean": scale.mean(),
                "least": scale.min(),
                "most": scale.max(),
                "within_0.15": np.mean(np.abs(scale - 1) <= 0.15 + 1e-9),
                "interval_covers_1": np.mean((low <= 1) & (high >= 1)) if n_donors > 3 else np.nan,
            }
        )
    report("validation_simulated", rows)


def umap():
    """The layout against umap-learn's on the PBMCs' PCs. Its import is not in these times."""
    from sklearn.manifold import trustworthiness
    from umap import UMAP

    cells = steadycell.read_cells(shared("data", "pbmc", "sc.h5ad"))
    scores = embed(Sample.of(cells), Context()).components.scores
    fitted, new = scores[::2], scores[1::2]
    peer = UMAP(n_epochs=EPOCHS, init="pca", random_state=0, n_jobs=1)
    tools = {
        "steadycell": (lay_out, lambda coordinates: place(new, fitted, coordinates)),
        "umap-learn": (peer.fit_transform, lambda _: peer.transform(new)),
    }
    rows = []
    warnings.simplefilter("ignore")
    for name, (fit, transform) in tools.items():
        row = {
            "tool": name,
            "trustworthiness": trustworthiness(scores, fit(scores), n_neighbors=15),
        }
        row["fit_seconds"] = cpu_seconds(lambda fit=fit: fit(scores), 1)
        coordinates = fit(fitted)
        rows.append(
            row | {"held_out_mlisi": real_synthetic_mlisi(coordinates, transform(coordinates))}
        )
    report("validation_umap", rows)


def large():
    """CPU seconds and peak memory at 100,000 cells × 20,000 genes, in a process of their own."""
    code = "import sys, benchmarks.validation as module; module.time_files(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", code, *simulated_files(100_000)], check=True)


def time_files(cells, bulk):
    rows = []

    def timed(step, work):
        started = time.process_time()
        value = work()
        seconds = time.process_time() - started
        rows.append({"step": step, "seconds": seconds, "peak_mb_so_far": peak_megabytes()})
        return value

    result = timed("read, fit and validate", lambda: steadycell.validate(cells, bulk, workers=1))
    timed("UMAP of all cells", lambda: result.view("embedding"))
    timed("draw and project a sample", lambda: result.view("projection"))
    print(result.headline)
    report("validation_large", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pbmc, donors, simulated, umap, large)}
    for name in sys.argv[1:] or ["pbmc", "donors", "simulated"]:
        parts[name]()
