"""Each cell's stability over many clusterings."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.special import entr

from steadycell.clustering.agreement import best_matches, overlaps

_TILE = 1024


def match_share(reference: np.ndarray, draws: Sequence[np.ndarray]) -> np.ndarray:
    """The share of a cell's draws in which it falls in its cluster's best match; NaN with none."""
    hits, times_drawn = np.zeros((2, len(reference)))
    for labels in draws:
        matches = best_matches(overlaps(reference, labels))[1]
        drawn = (labels >= 0) & (reference >= 0)
        hits += drawn & (labels == matches[reference])
        times_drawn += drawn
    return np.divide(hits, times_drawn, out=np.full_like(hits, np.nan), where=times_drawn > 0)


def entropy_stability(draws: np.ndarray) -> np.ndarray:
    """scStable's Eq. 15 to 18 for samples × cells labels, with no cells × cells matrix.

    Cells with the same labels in every sample are taken together.
    """
    n_samples, n_cells = draws.shape
    by_cell = np.ascontiguousarray(draws.T, np.uint16)
    as_bytes = by_cell.view(f"V{by_cell.strides[0]}").ravel()
    _, first, kind, sizes = np.unique(as_bytes, True, True, True)
    # Whole tiles; the padding stands for no cells.
    padding = -len(first) % _TILE
    tiles = np.pad(by_cell[first], ((0, padding), (0, 0))).reshape(-1, _TILE, n_samples)
    consensus = np.arange(n_samples + 1) / n_samples
    entropies = (entr(consensus) + entr(1 - consensus)) / np.log(2)
    weights = np.pad(sizes, (0, padding)).astype(np.float64)
    sums = _entropy_sums(tiles.transpose(0, 2, 1).copy(), weights, entropies)
    return 1 - sums[kind] / (n_cells - 1)


@njit(cache=True, nogil=True, fastmath=True)
def _entropy_sums(tiles: np.ndarray, weights: np.ndarray, entropies: np.ndarray) -> np.ndarray:
    """Each kind of cell's entropy with all cells. Two tiles meet once, and both are credited."""
    sums = np.zeros(len(weights))
    together = np.empty(_TILE, np.uint16)
    for tile in range(len(tiles)):
        others = tiles[tile]
        other_weights, other_sums = weights[tile * _TILE :], sums[tile * _TILE :]
        for kind in range((tile + 1) * _TILE):
            weight = weights[kind]
            if weight == 0:
                break
            together[:] = 0
            for sample in range(len(others)):
                label = tiles[kind // _TILE, sample, kind % _TILE]
                for other in range(_TILE):
                    together[other] += others[sample, other] == label
            credit = weight if kind < tile * _TILE else 0.0
            total = 0.0
            for other in range(_TILE):
                entropy = entropies[together[other]]
                total += entropy * other_weights[other]
                other_sums[other] += entropy * credit
            sums[kind] += total
    return sums
