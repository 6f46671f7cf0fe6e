"""Clustering beside its peers and against known labels.

    python -m benchmarks.clustering pipeline subsampling study labels

`study` reports wall-clock time and needs a quiet machine. `--samples N` runs a part.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import steadycell
from benchmarks import harness
from steadycell.clustering.pca import principal_components
from steadycell.clustering.pipeline import default_clusters
from steadycell.sample import Sample
from steadycell.threads import one_thread

RESOLUTIONS = [0.2, 0.4, 0.8, 1.2, 1.6]


def pbmc_files():
    return harness.shared("data", "pbmc", "sc.h5ad"), harness.shared("data", "pbmc", "bulk.csv.gz")


def pipeline(_samples):
    pbmc = anndata.read_h5ad(pbmc_files()[0])
    rows = []
    for name, cells in {"the paper's size": harness.paper_size()[0], "PBMCs": pbmc}.items():
        by_gene = anndata.AnnData(cells.X.tocsc())
        ours = harness.cpu_seconds(
            lambda c=by_gene: default_clusters(principal_components(Sample.of(c), 10).scores),
            repeat=5,
        )
        rows.append(_beside_peer(f"counts to labels, {name}", "scanpy", cells, ours))
    return rows


def subsampling(_samples):
    pbmc = anndata.read_h5ad(pbmc_files()[0])
    kang = anndata.read_h5ad(harness.shared("data", "donors", "kang_8donors.h5ad"))
    rows = []
    for source, n_cells in ((pbmc, 2000), (kang, 10_000)):
        cells = source[np.random.default_rng(0).permutation(source.n_obs)[:n_cells]].copy()
        cells.obsm["X_pca"] = principal_components(Sample.of(cells), 30).scores.astype(np.float32)
        ours = harness.cpu_seconds(
            lambda c=cells: steadycell.subsample(c, resolutions=RESOLUTIONS, samples=20, workers=1),
            repeat=2,
        )
        rows.append(_beside_peer("subsampling, 5 resolutions × 20", "scstability", cells, ours))
    return rows


def _beside_peer(work, peer, cells, ours):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cells.h5ad")
        cells.write_h5ad(path)
        script = harness.FOLDER / "clustering_peers.py"
        command = [harness.peer_python(), script, peer, path, json.dumps(RESOLUTIONS)]
        theirs = float(subprocess.check_output(command).splitlines()[-1])
    sizes = {"cells": cells.n_obs, "genes": cells.n_vars}
    times = {"peer_seconds": theirs, "seconds": ours, "times_faster": theirs / ours}
    return {"work": work, **sizes, "peer": peer, **times}


def study(samples):
    """The default run and the paper's whole study on the PBMCs, on two cores."""
    return [
        {"study": name}
        | harness.timed_analysis("cluster", pbmc_files(), study=name, samples=samples, workers=2)
        for name in ("quick", "paper")
    ]


def labels(samples):
    """ARI of the default and of the recommended clusters with labels that clustering never saw."""
    mixture = anndata.read_h5ad(harness.shared("data", "mixology", "celseq2_5cl.h5ad"))
    singlets = mixture[mixture.obs["demuxlet_cls"] == "SNG"].copy()
    pbmc, blood = pbmc_files()
    studies = [
        (singlets, harness.shared("data", "bulk", "lymphoblastoid_129.csv.gz"), ["cell_line"]),
        (anndata.read_h5ad(pbmc), blood, ["cell_type", "subpop"]),
    ]
    rows = []
    for cells, bulk, columns in studies:
        donor = steadycell.cluster(cells, bulk, samples=samples, workers=1).tables["cells"]
        found = {
            "default": donor["default_cluster"],
            "cluster": donor["cluster"],
            "subsample": steadycell.subsample(cells, samples=samples, workers=1).tables["cells"][
                "cluster"
            ],
        }
        rows += [
            {
                "labels": column,
                "clustering": name,
                "clusters": clusters.nunique(),
                "ari": adjusted_rand_score(cells.obs[column], clusters),
            }
            for column in columns
            for name, clusters in found.items()
        ]
        scores = donor.select_dtypes("number").groupby(cells.obs[columns[0]].to_numpy()).mean()
        harness.report(f"clustering_cells_by_{columns[0]}", pd.DataFrame(scores).reset_index())
    return rows


def main():
    parts = {part.__name__: part for part in (pipeline, subsampling, study, labels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default="pipeline", choices=parts)
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    with one_thread():
        for name in np.atleast_1d(arguments.parts):
            harness.report(f"clustering_{name}", parts[name](arguments.samples))


if __name__ == "__main__":
    main()
