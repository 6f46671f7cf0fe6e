"""The answer, the notes and the methods paragraph of `cluster`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steadycell.analyses.cluster.parameters import Parameters
from steadycell.analyses.cluster.prepared import Prepared
from steadycell.clustering.communities import REAL_STARTS
from steadycell.clustering.findings import closing_sentences, stable_count
from steadycell.clustering.parameters import METHOD_TITLES, SUBSAMPLE_FRACTION
from steadycell.clustering.partitions import PARTITIONERS
from steadycell.clustering.pca import VARIABLE_GENES
from steadycell.clustering.sweep import Scored, Sweep

Tables = Mapping[str, pd.DataFrame]


def headline(
    sweep: Sweep,
    parameters: Parameters,
    tables: Tables,
    facts: Mapping[str, Any],
    donors: Sequence[Scored],
) -> str:
    if not donors:
        return "The clusters have not been tested in another donor yet."
    means, grid = sweep.mean_jaccard(donors), parameters.grid

    def clusters(setting: int) -> str:
        return stable_count(
            means[setting - 1, : sweep.n_clusters[setting - 1]], parameters.threshold
        )

    best, finest = facts["recommended_setting"], facts["finest_stable_setting"]
    closing = closing_sentences(tables, facts, parameters.threshold)
    if best is None:
        default = clusters(grid.index(parameters.default) + 1)
        return (
            "Nothing is recommended: no setting gives two or more distinct clusters that all hold "
            f"in another donor. The default setting gives {default}.{closing}"
        )
    answer = f"In another donor, the best setting ({grid[best - 1]}) gives {clusters(best)}."
    if finest != best:
        answer += (
            f" The finest in which every cluster holds gives {sweep.n_clusters[finest - 1]} "
            f"({grid[finest - 1]})."
        )
    return answer + _method_sentence(tables["methods"]) + closing


def _method_sentence(methods: pd.DataFrame) -> str:
    if len(methods) == 1 or not methods["recommended"].any():
        return ""
    best = methods[methods["recommended"]].iloc[0]
    name = METHOD_TITLES[best["method"]]
    if np.isclose(methods["area"], best["area"], rtol=0, atol=1e-9).sum() > 1:
        return f" At the default setting, no method is steadier than {name}."
    return f" At the default setting, the steadiest method is {name}."


def notes(prepared: Prepared, parameters: Parameters) -> list[str]:
    n_pcs, wanted = prepared.scores.shape[1], parameters.grid[-1].n_pcs
    if n_pcs >= wanted:
        return []
    return [f"These data have only {n_pcs} PCs; settings that ask for more use those."]


def methods(prepared: Prepared, parameters: Parameters, tables: Tables) -> str:
    n_samples = tables["sources"].set_index("source")["n_samples"]
    pcs, neighbours, resolutions = (_listed(axis) for axis in zip(*parameters.grid, strict=True))
    n_genes = min(len(prepared.model.genes), VARIABLE_GENES)
    return (
        "The real sample and each synthetic sample were clustered afresh by Seurat's procedure: "
        f"log-normalisation, scaling of {n_genes:,} variable genes (vst), PCA and a "
        "shared-nearest-neighbour graph pruned at 1/15. Community detection kept the best of "
        f"{REAL_STARTS} starts in the real sample and used one start in each draw. Agreement with "
        "the real clustering was "
        "measured by the adjusted Rand index, normalised mutual information, the Jaccard index "
        f"and the Fowlkes-Mallows index.{_curve_methods(prepared, parameters, tables['curves'])} "
        f"Settings of {METHOD_TITLES[parameters.grid_method]} (PCs {pcs}; neighbours "
        f"{neighbours}; resolution {resolutions}) were ranked by the mean of the four metrics in "
        f"{n_samples['donor']} samples at λ = {parameters.scale:g}, leaving out those with one "
        "cluster or with clusters that differ in depth alone. A cluster was called stable if the "
        "mean Jaccard index of its best match "
        f"(Hennig 2007) was at least {parameters.threshold:g}, and a setting was recommended only "
        "if all clusters of some setting were. The clusters reported are those of "
        f"{parameters.grid[tables['settings']['shown'].argmax()]}. Each cell was scored by how "
        "often it fell in its cluster's best match, and by the entropy of its row of the "
        "consensus matrix. For comparison, the clusters were also scored under "
        f"{n_samples['seed']} other seeds, in {n_samples['sequencing']} samples at λ = 0, and in "
        f"{n_samples['cells']} subsamples of {SUBSAMPLE_FRACTION:.0%} of the cells."
    )


def _curve_methods(prepared: Prepared, parameters: Parameters, curves: pd.DataFrame) -> str:
    if curves.empty:
        return ""
    compared = parameters.compared_methods
    given_k = f"; K = {prepared.n_clusters} where needed" * any(m in PARTITIONERS for m in compared)
    return (
        f" Methods ({', '.join(METHOD_TITLES[method] for method in compared)}; "
        f"{parameters.default}{given_k}) were ranked by the area under their mean agreement "
        f"against λ ({_listed(curves['scale'])}), with {curves['n_samples'].min()} samples at each."
    )


def _listed(values: Iterable[float]) -> str:
    return ", ".join(f"{value:g}" for value in sorted(set(values)))
