"""Choosing a resolution, and how sure that choice is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadycell.analyses.subsample.parameters import Parameters
from steadycell.analyses.subsample.prepared import Prepared
from steadycell.clustering.consensus import match_share
from steadycell.clustering.parameters import SEURAT_SETTING
from steadycell.clustering.sweep import Scored, labels_of, weakest
from steadycell.clustering.tables import candidate_columns

_BOOTSTRAPS = 200


def resolutions_table(
    prepared: Prepared, parameters: Parameters, draws: Sequence[Scored]
) -> pd.DataFrame:
    sweep, threshold = prepared.sweep, parameters.threshold
    resolutions = np.array(parameters.resolutions)
    table = candidate_columns(sweep, draws)
    table.insert(0, "resolution", resolutions)

    least, eligible = _repeats(prepared, draws)
    table["min_low"], table["min_high"] = np.quantile(least, [0.025, 0.975], axis=0)
    scores = pd.DataFrame(
        {row: match_share(real, labels_of(draws, row)) for row, real in enumerate(sweep.labels)}
    )
    table["frac_cells_stable"] = (scores >= threshold).sum() / scores.count()
    table["recommended_share"] = recommend(least, eligible, threshold).mean(axis=0)
    chosen = recommend(table["min_cluster_stability"].to_numpy(), sweep.eligible, threshold)
    table["recommended"] = chosen
    default = resolutions[np.abs(resolutions - SEURAT_SETTING.resolution).argmin()]
    shown = parameters.show_resolution or (resolutions[chosen][0] if chosen.any() else default)
    return table.assign(shown=resolutions == shown)


def recommend(least: np.ndarray, eligible: np.ndarray, threshold: float) -> np.ndarray:
    """Along the last axis, mark the last eligible resolution whose clusters are all stable."""
    qualifies = (least >= threshold) & eligible
    return qualifies & (qualifies[..., ::-1].cumsum(axis=-1)[..., ::-1] == 1)


def _repeats(prepared: Prepared, draws: Sequence[Scored]) -> tuple[np.ndarray, np.ndarray]:
    """What other seeds might have given, as repeats × resolutions: the weakest mean Jaccard index
    and whether the clustering is eligible.

    A repeat takes a bootstrap of the subsamples, and any start as each resolution's reference.
    """
    random = np.random.default_rng(0)
    times = random.multinomial(len(draws), np.full(len(draws), 1 / len(draws)), _BOOTSTRAPS)
    n_resolutions = len(prepared.sweep.labels)
    least, flags = [], []
    for sweep, name in ((prepared.sweep, "jaccard"), (prepared.other_starts, "other_starts")):
        jaccard = np.array([draw[name] for draw in draws])
        sums, counts = (np.tensordot(times, v, 1) for v in (np.nan_to_num(jaccard), jaccard >= 0.0))
        means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
        least.append(weakest(means).reshape(_BOOTSTRAPS, n_resolutions, -1))
        flags.append(sweep.eligible.reshape(n_resolutions, -1))
    eligible = np.hstack(flags)
    start = random.integers(eligible.shape[1], size=(_BOOTSTRAPS, n_resolutions))
    repeat, resolution = np.indices(start.shape)
    return np.dstack(least)[repeat, resolution, start], eligible[resolution, start]
