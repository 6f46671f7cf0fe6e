"""The local inverse Simpson's index (Korsunsky et al. 2019; Eq. 12)."""

import numpy as np

from steadycell.clustering.neighbours import nearest

PERPLEXITY = 30


def lisi(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The effective number of labels (codes from 0) among each point's neighbours.

    As in the `lisi` package, the 3 × 30 nearest points, less the point itself, are weighted by
    exp(−β × distance), with the β that gives a perplexity of 30.
    """
    neighbours, distances = (part[:, 1:] for part in nearest(points, 3 * PERPLEXITY))
    weights = _weights(distances.astype(np.float64))
    near = labels[neighbours]
    return 1 / sum((weights * (near == label)).sum(axis=1) ** 2 for label in np.unique(labels))


def real_synthetic_mlisi(real: np.ndarray, synthetic: np.ndarray) -> float:
    """2 when synthetic cells cannot be told from real ones, 1 when the two lie apart."""
    labels = np.repeat([0, 1], [len(real), len(synthetic)])
    return float(np.median(lisi(np.vstack([real, synthetic]), labels)))


def _weights(distances: np.ndarray) -> np.ndarray:
    excess = distances - distances[:, :1]
    excess /= excess[:, -1:] + 1e-300
    low, high = np.full((2, len(excess), 1), [[[1e-3]], [[1e6]]])
    for _ in range(22):
        beta = np.sqrt(low * high)
        weights = np.exp(-beta * excess)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + beta * (weights * excess).sum(axis=1, keepdims=True) / total
        too_flat = entropy > np.log(PERPLEXITY)
        low, high = np.where(too_flat, beta, low), np.where(too_flat, high, beta)
    return weights / total
