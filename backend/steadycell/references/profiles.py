"""Bulk samples on a scale where they can be compared, with one another and with the cells."""

import numpy as np

_MOST_GENES = 5000
_FEWEST_GENES = 50
_EXPRESSED_CPM = 5.0


def log_profiles(values: np.ndarray) -> np.ndarray:
    """Samples × well-expressed genes, as log CPM with median-of-ratios size factors."""
    cpm = 1e6 * values / values.sum(axis=1, keepdims=True)
    level = cpm.mean(axis=0)
    n_genes = np.clip((level >= _EXPRESSED_CPM).sum(), _FEWEST_GENES, _MOST_GENES)
    chosen = np.argsort(-level, kind="stable")[:n_genes]
    chosen = chosen[level[chosen] > 0]
    # A floor in step with each gene's level bounds what one on/off gene adds to a distance.
    logs = np.log(cpm[:, chosen] + 0.02 * level[chosen])
    return logs - np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)


def coordinates(profiles: np.ndarray) -> np.ndarray:
    """Principal components, scaled so that a distance is a root-mean-square log ratio."""
    centred = profiles - profiles.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred @ centred.T / profiles.shape[1])
    scores = (vectors * np.sqrt(variances.clip(0)))[:, ::-1]
    return scores * np.where(scores[0] < 0, -1, 1)
