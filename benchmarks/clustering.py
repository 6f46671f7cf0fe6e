"""Clustering beside its peers, at scale, and against known labels.

    python -m benchmarks.clustering pipeline subsampling study scale approximations labels

`study` and `scale` report wall-clock time and need a quiet machine. `--samples N` runs a part.
"""

import argparse
import json
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import steadycell
from benchmarks import harness
from benchmarks.datasets import simulated_files
from steadycell.clustering.communities import communities
from steadycell.clustering.graph import shared_neighbour_graph
from steadycell.clustering.neighbours import nearest
from steadycell.clustering.pca import principal_components
from steadycell.clustering.pipeline import default_clusters
from steadycell.sample import Sample
from steadycell.threads import one_thread
from steadycell.warm import warm_up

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
        {"study": name, **_in_fresh_process(pbmc_files(), study=name, samples=samples, workers=2)}
        for name in ("quick", "paper")
    ]


def scale(samples):
    """The default run on 20,000 genes, in one process, so that its memory is a worker's."""
    rows = []
    for n_cells in (10_000, 100_000):
        run = _in_fresh_process(simulated_files(n_cells), samples=samples, workers=1)
        rows.append({"cells": n_cells, **run})
        rows[-1]["times_the_first"] = run["cpu_seconds"] / rows[0]["cpu_seconds"]
    return rows


def _in_fresh_process(files, **settings):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_timed_run, files, settings).result()


def _timed_run(files, settings):
    warm_up()
    started, cpu_started = time.perf_counter(), time.process_time()
    result = steadycell.cluster(*files, **settings)
    cpu_seconds = time.process_time() - cpu_started
    return {
        "draws": result.draws_done,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": cpu_seconds if settings["workers"] == 1 else np.nan,
        "peak_megabytes": harness.peak_megabytes(),
        "clusters": result.facts["n_clusters"],
    }


def approximations(_samples):
    """Approximate neighbours of 100,000 redrawn PBMCs against exact ones, and their clusters."""
    model = steadycell.fit(*pbmc_files(), genes=2000)
    samples = [model.sample(number, scale=0) for number in range(1, 28)]
    cells = Sample.of(anndata.concat(samples, index_unique="-")[:100_000].copy())
    scores, rows = principal_components(cells, 20).scores.astype(np.float32), []
    for points in (scores[:, :10], scores):
        found = nearest(points, 20)[0]
        exact = NearestNeighbors(n_neighbors=20).fit(points).kneighbors(points)[1]
        graphs = [shared_neighbour_graph(neighbours) for neighbours in (exact, exact, found)]
        reference, reseeded, approximate = (
            communities(graph, "louvain", 0.8, np.random.default_rng(seed))
            for graph, seed in zip(graphs, (0, 1, 0), strict=True)
        )
        rows.append(
            {
                "pcs": points.shape[1],
                "neighbours_found": (found[:, :, None] == exact[:, None]).any(axis=1).mean(),
                "ari_with_exact": adjusted_rand_score(reference, approximate),
                "ari_of_another_seed": adjusted_rand_score(reference, reseeded),
            }
        )
    return rows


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
    parts = {
        part.__name__: part
        for part in (pipeline, subsampling, study, scale, approximations, labels)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default="pipeline", choices=parts)
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    with one_thread():
        for name in np.atleast_1d(arguments.parts):
            harness.report(f"clustering_{name}", parts[name](arguments.samples))


if __name__ == "__main__":
    main()
