"""Nearest neighbours."""

import numpy as np
from scipy.spatial import KDTree


def nearest(
    points: np.ndarray, k: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and distances, nearest first. Without `queries`, each point comes first in its row."""
    ranks = np.arange(1, min(k, len(points)) + 1)
    distances, indices = KDTree(points).query(points if queries is None else queries, ranks)
    return indices.astype(np.int32), distances
