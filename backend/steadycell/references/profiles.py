"""Bulk samples on a scale where they can be compared, with one another and with the cells."""

import numpy as np
import pandas as pd

# Well-measured genes vary less than this between libraries of one sample, and more between donors.
TECHNICAL_SD = 0.05
_MOST_GENES = 5000
_FEWEST_GENES = 50
_EXPRESSED_CPM = 5.0


def log_profiles(values: np.ndarray) -> np.ndarray:
    """Samples × well-expressed genes, as log CPM with median-of-ratios size factors."""
    per_count = 1e6 / values.sum(axis=1)
    level = per_count @ values / len(values)
    n_genes = np.clip((level >= _EXPRESSED_CPM).sum(), _FEWEST_GENES, _MOST_GENES)
    chosen = np.argsort(-level, kind="stable")[:n_genes]
    chosen = chosen[level[chosen] > 0]
    # A floor in step with each gene's level bounds what one on/off gene adds to a distance.
    logs = np.log(values[:, chosen] * per_count[:, None] + 0.02 * level[chosen])
    return logs - np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)


def coordinates(profiles: np.ndarray) -> np.ndarray:
    """Principal components, scaled so that a distance is a root-mean-square log ratio."""
    centred = profiles - profiles.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred @ centred.T / profiles.shape[1])
    scores = (vectors * np.sqrt(variances.clip(0)))[:, ::-1]
    return scores * np.where(scores[0] < 0, -1, 1)


def within_variances(profiles: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each gene's pooled variance within the groups."""
    table = pd.DataFrame(profiles)
    residuals = (table - table.groupby(labels).transform("mean")).to_numpy()
    return (residuals**2).sum(axis=0) / max(len(labels) - len(set(labels)), 1)


def typical_sd(profiles: np.ndarray, labels: np.ndarray) -> float:
    """The median standard deviation, within the groups, of the best-measured genes."""
    return float(np.sqrt(np.median(within_variances(profiles[:, :500], labels))))
