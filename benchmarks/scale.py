"""100,000 cells: time and memory against 10,000, and what each approximation changes.

python -m benchmarks.scale de cluster neighbours splines [--samples N]
"""

import argparse
import tempfile
from functools import cache
from unittest.mock import patch

import anndata
import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import steadycell
from benchmarks import harness
from benchmarks.clustering import pbmc_files
from benchmarks.datasets import simulated_files
from steadycell.clustering.communities import communities
from steadycell.clustering.graph import shared_neighbour_graph
from steadycell.clustering.neighbours import nearest
from steadycell.clustering.pca import principal_components
from steadycell.sample import Sample
from steadycell.threads import one_thread

N_CELLS = 100_000


def de(samples):
    return _growth("de", group_by="cell_type", groups=["type_1", "type_2"], samples=samples)


def cluster(samples):
    return _growth("cluster", samples=samples)


def _growth(analysis, **settings):
    """20,000 genes, in one process, so that its memory is a worker's."""
    rows = [
        {"cells": n} | harness.timed_analysis(analysis, simulated_files(n), workers=1, **settings)
        for n in (N_CELLS // 10, N_CELLS)
    ]
    return [row | {"times_the_first": row["cpu_seconds"] / rows[0]["cpu_seconds"]} for row in rows]


@cache
def _redrawn_pbmcs():
    """Unlike simulated types, these have a continuum of states, where approximations show."""
    model = steadycell.fit(*pbmc_files(), genes=2000)
    samples = [model.sample(number, scale=0) for number in range(1, 28)]
    return anndata.concat(samples, index_unique="-")[:N_CELLS].copy()


def neighbours(_samples):
    scores = principal_components(Sample.of(_redrawn_pbmcs()), 20).scores.astype(np.float32)
    for points in (scores[:, :10], scores):
        found = nearest(points, 20)[0]
        exact = NearestNeighbors(n_neighbors=20).fit(points).kneighbors(points)[1]
        graphs = [shared_neighbour_graph(one) for one in (exact, exact, found)]
        reference, reseeded, approximate = (
            communities(graph, "louvain", 0.8, np.random.default_rng(seed))
            for graph, seed in zip(graphs, (0, 1, 0), strict=True)
        )
        yield {
            "pcs": points.shape[1],
            "neighbours_found": (found[:, :, None] == exact[:, None]).any(axis=1).mean(),
            "ari_with_exact": adjusted_rand_score(reference, approximate),
            "ari_of_another_seed": adjusted_rand_score(reference, reseeded),
        }


def splines(samples):
    """Verdicts between two similar cell types, against those from splines of all cells."""
    question = {"group_by": "cell_type", "groups": ["CD4+ T Helper2", "CD4+/CD25 T Reg"]}
    question |= {"samples": samples, "workers": 1, "pathways": "none"}

    def significant(seed):
        # A cache of its own, or the other fit of the same counts would be found again.
        with tempfile.TemporaryDirectory() as folder:
            result = steadycell.de(
                _redrawn_pbmcs(), pbmc_files()[1], seed=seed, cache=folder, **question
            )
        return result.tables["de"].query("verdict != 'not significant'").set_index("gene")

    others = {"20,000 cells": significant(0)}
    with patch("steadycell.model.cells.MAX_FITTED_CELLS", N_CELLS):
        exact, others["all cells, another seed"] = significant(0), significant(1)
    for name, other in others.items():
        other = other.loc[exact.index]
        yield {
            "splines_of": name,
            "genes": len(exact),
            "stable": (other["verdict"] == "stable").sum(),
            "same_verdict": (other["verdict"] == exact["verdict"]).mean(),
            "mean_change_of_support": (other["support"] - exact["support"]).abs().mean(),
        }


def main():
    parts = {part.__name__: part for part in (de, cluster, neighbours, splines)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    with one_thread():
        for name in arguments.parts:
            harness.report(f"scale_{name}", list(parts[name](arguments.samples)))


if __name__ == "__main__":
    main()
