"""The tables that both analyses of clusters give.

`draws` are those that judge the clusters: each holds what `Sweep.score` returns, and `labels`.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from steadycell.clustering.agreement import best_matches, overlaps
from steadycell.clustering.consensus import match_share
from steadycell.clustering.fates import fates, together
from steadycell.clustering.parameters import BANDS
from steadycell.clustering.sweep import Scored, Sweep, known_mean, labels_of, stacked, weakest

# A cluster is one sample's when the other samples give it under this share of its cells...
_OTHERS_SHARE = 0.1
# ...and under this part of what their sizes would lead one to expect.
_OTHERS_OF_EXPECTED = 0.25


def as_clusters(labels: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(labels, [str(n) for n in range(int(labels.max()) + 1)])


def candidate_columns(sweep: Sweep, draws: Sequence[Scored]) -> pd.DataFrame:
    means = sweep.mean_jaccard(draws)
    return pd.DataFrame(
        {
            "n_clusters": sweep.n_clusters,
            "min_cluster_stability": weakest(means),
            "median_cluster_stability": pd.DataFrame(means).median(axis=1),
            "split_by_depth": sweep.by_depth,
        }
    )


def cluster_table(
    sweep: Sweep, candidate: int, draws: Sequence[Scored], threshold: float
) -> pd.DataFrame:
    clusters = as_clusters(sweep.labels[candidate])
    table = _scored_groups(clusters, labels_of(draws, candidate), threshold)
    table.insert(0, "cluster", clusters.categories)
    if "sample" not in sweep.annotations:
        return table
    samples = sweep.annotations["sample"].cat
    counts = overlaps(clusters.codes, samples.codes.to_numpy())
    main, share = counts.argmax(axis=1), counts.max(axis=1) / counts.sum(axis=1)
    expected = 1 - counts.sum(axis=0)[main] / counts.sum()
    return table.assign(
        main_sample=samples.categories[main],
        main_sample_share=share,
        one_sample=1 - share < np.minimum(_OTHERS_SHARE, _OTHERS_OF_EXPECTED * expected),
    )


def shown_tables(
    sweep: Sweep, shown: int, draws: Sequence[Scored], threshold: float, candidates: pd.Series
) -> dict[str, pd.DataFrame]:
    """`cells`, `pairs` and, with their annotations, `own_clusters` and `sample_mix`.

    `candidates` names the candidates, in a column of `own_clusters`.
    """
    clusters, labels = as_clusters(sweep.labels[shown]), labels_of(draws, shown)
    cells = pd.DataFrame({"cell": sweep.annotations.index, "cluster": clusters})
    cells["stability"] = match_share(clusters.codes, labels)
    pairs = pd.DataFrame(product(clusters.categories, repeat=2), columns=["cluster", "other"])
    shared = [overlaps(clusters.codes, row) for row in labels]
    pairs["together"] = together(shared).ravel() if shared else np.nan
    tables = {"cells": cells, "pairs": pairs}
    if "group" in sweep.annotations:
        own, cells["own_stability"] = _own_clusters(sweep, shown, draws, threshold, candidates)
        tables["own_clusters"] = own
    if "sample" in sweep.annotations:
        tables["sample_mix"] = _sample_mix(clusters, sweep.annotations["sample"])
    return tables


def _scored_groups(
    groups: pd.Categorical, labels: Sequence[np.ndarray], threshold: float
) -> pd.DataFrame:
    names = list(groups.categories)
    shared = [overlaps(groups.codes, row) for row in labels]
    jaccard = pd.DataFrame([best_matches(t)[0] for t in shared], columns=names, dtype=float)
    mean = known_mean(jaccard.to_numpy())
    q25, median, q75 = jaccard.quantile([0.25, 0.5, 0.75]).to_numpy()
    ends = [*reversed(BANDS.values()), np.inf]
    table = pd.DataFrame(
        {
            "n_cells": groups.value_counts().to_numpy(),
            "jaccard_mean": mean,
            "jaccard_median": median,
            "jaccard_q25": q25,
            "jaccard_q75": q75,
            "band": pd.cut(mean, ends, right=False, labels=list(reversed(BANDS))),
        }
    )
    return table.join(fates(shared, names, mean >= threshold))


def _own_clusters(
    sweep: Sweep, shown: int, draws: Sequence[Scored], threshold: float, candidates: pd.Series
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each of the user's groups at the candidate that finds it best, and its cells' stability.

    Cell types are seldom all of one grain, so no single resolution would be fair to each.
    """
    groups = pd.Categorical(sweep.annotations["group"])
    means = known_mean(stacked(draws, "groups", (len(sweep.labels), len(groups.categories))))
    # One cluster of all cells would pass for any group that holds most of them.
    merit = np.where(sweep.n_clusters[:, None] > 1, np.nan_to_num(means), -1)
    best = np.where(merit[shown] == merit.max(axis=0), shown, merit.argmax(axis=0))
    parts, stability = [], np.full(len(groups), np.nan)
    for candidate in np.unique(best):
        labels = labels_of(draws, candidate)
        real = best_matches(overlaps(groups.codes, sweep.labels[candidate]))[0]
        scored = _scored_groups(groups, labels, threshold).assign(jaccard_real=real)
        parts.append(scored[best == candidate])
        cells = best[groups.codes] == candidate
        stability[cells] = match_share(groups.codes, labels)[cells]
    table = pd.concat(parts).sort_index().assign(jaccard_shown=means[shown])
    table.insert(0, "group", groups.categories)
    table.insert(2, candidates.name, candidates.to_numpy()[best])
    return table, stability


def _sample_mix(clusters: pd.Categorical, samples: pd.Series) -> pd.DataFrame:
    counts = overlaps(clusters.codes, samples.cat.codes.to_numpy())
    rows = product(clusters.categories, samples.cat.categories)
    return pd.DataFrame(rows, columns=["cluster", "sample"]).assign(
        n_cells=counts.ravel(), share=(counts / counts.sum(axis=1, keepdims=True)).ravel()
    )
