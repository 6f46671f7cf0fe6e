"""UMAP's transform (McInnes et al. 2018): new cells settle among real cells that stay put.

umap-learn's own needs the pickled model and its search index. This needs two arrays.
"""

import numpy as np
from numba import njit

from steadycell.clustering.neighbours import nearest

NEIGHBOURS = 15
FIT_EPOCHS = 200
# Similarity in the map is 1 / (1 + a·d²ᵇ). These are UMAP's a and b for its default min_dist, 0.1.
CURVE_A = 1.577
CURVE_B = 0.895
_EPOCHS = FIT_EPOCHS // 3
_FIRST_RATE = 0.25
_REPULSIONS = 5
_LARGEST_PULL = 4.0


def place(scores: np.ndarray, real_scores: np.ndarray, real_coordinates: np.ndarray) -> np.ndarray:
    """Map coordinates for cells given as scores on the real sample's PCs."""
    neighbours, distances = nearest(real_scores, NEIGHBOURS, scores)
    weights = _memberships(distances)
    start = np.einsum("ck,ckd->cd", weights, real_coordinates[neighbours])
    start /= weights.sum(axis=1, keepdims=True)
    return _settle(start, neighbours, weights / weights.max(), real_coordinates)


def _memberships(distances: np.ndarray) -> np.ndarray:
    """exp(−d / σ), with each cell's σ such that all but the nearest sum to log2(k)."""
    relative = distances / (distances[:, -1:] + 1e-12)
    low, high = np.full((2, len(distances), 1), [[[0.01]], [[10.0]]])
    for _ in range(16):
        sigma = np.sqrt(low * high)
        weights = np.exp(-relative / sigma)
        too_wide = weights[:, 1:].sum(axis=1, keepdims=True) > np.log2(distances.shape[1])
        low, high = np.where(too_wide, low, sigma), np.where(too_wide, sigma, high)
    return weights


@njit(cache=True, nogil=True, fastmath=True)
def _settle(
    start: np.ndarray, neighbours: np.ndarray, rates: np.ndarray, fixed: np.ndarray
) -> np.ndarray:
    """Gradient descent. An edge pulls in the share `rates` of epochs; random real cells push."""
    placed = start.astype(np.float32)
    state = np.uint64(1)
    for epoch in range(1, _EPOCHS):
        step = _FIRST_RATE * (1 - (epoch - 1) / _EPOCHS)
        for edge in range(neighbours.shape[1]):
            # Cells innermost: their updates are independent, so the processor overlaps them.
            due = np.flatnonzero(
                np.floor(epoch * rates[:, edge]) > np.floor((epoch - 1) * rates[:, edge])
            )
            for cell in due:
                _move(placed, cell, fixed, neighbours[cell, edge], step, True)
            for _ in range(_REPULSIONS):
                for cell in due:
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    other = ((state >> np.uint64(32)) * np.uint64(len(fixed))) >> np.uint64(32)
                    _move(placed, cell, fixed, np.int32(other), step, False)
    return placed


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _move(
    placed: np.ndarray, cell: int, fixed: np.ndarray, other: int, step: float, attracts: bool
) -> None:
    dx, dy = placed[cell, 0] - fixed[other, 0], placed[cell, 1] - fixed[other, 1]
    squared = dx * dx + dy * dy
    if squared > 0:
        power = CURVE_A * squared ** np.float32(CURVE_B)
        force = 2 * CURVE_B / (1 + power) * (-power / squared if attracts else 1 / (1e-3 + squared))
        placed[cell, 0] += step * min(max(force * dx, -_LARGEST_PULL), _LARGEST_PULL)
        placed[cell, 1] += step * min(max(force * dy, -_LARGEST_PULL), _LARGEST_PULL)
