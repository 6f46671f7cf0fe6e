"""One search for neighbours that serves every subsample of the same cells."""

from typing import Self

import numpy as np
from numba import njit
from scipy.special import bdtr

from steadycell.clustering.neighbours import nearby_order, nearest
from steadycell.records import record

_MOST_LISTED = 200
_CHANCE_OF_TOO_FEW = 1e-6


@record
class Neighbourhoods:
    """`points` are the cells in `order`, which keeps neighbours close in memory.

    Each lists so many of its nearest points that a subsample nearly always keeps `k` of them.
    """

    k: int
    order: np.ndarray
    points: np.ndarray
    listed: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, k: int, fraction: float) -> Self:
        lengths = np.arange(k, max(k + 1, _MOST_LISTED))
        n_listed = k + np.sum(bdtr(k - 2, lengths - 1, fraction) > _CHANCE_OF_TOO_FEW)
        order = nearby_order(points)
        listed, distances = nearest(points[order], int(n_listed))
        return cls(k, order, points[order], listed, distances.astype(np.float32))

    def among(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells in another order, and what `nearest` gives for them in that order."""
        kept = np.flatnonzero(np.isin(self.order, cells))
        k, rows = min(self.k, len(kept)), np.arange(len(kept))
        row_of = np.full(len(self.order), -1, np.int32)
        row_of[kept] = rows
        found, distances = _first_kept(rows, kept, self.listed, self.distances, row_of, k)
        if len(short := np.flatnonzero(found[:, -1] < 0)):
            points = self.points[kept]
            listed, far = nearest(points, k, points[short])
            found[short], distances[short] = _first_kept(
                short, rows[: len(short)], listed, far.astype(np.float32), rows.astype(np.int32), k
            )
        return self.order[kept], found, distances


@njit(cache=True, nogil=True)
def _first_kept(
    rows: np.ndarray,
    lists: np.ndarray,
    listed: np.ndarray,
    distances: np.ndarray,
    row_of: np.ndarray,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row, then the first others in its list that have a row; −1 where those run out."""
    found, found_distances = np.full((len(rows), k), -1, np.int32), np.zeros((len(rows), k))
    for position in range(len(rows)):
        found[position, 0], n_found, own = rows[position], 1, lists[position]
        for entry in range(listed.shape[1]):
            other = row_of[listed[own, entry]]
            if n_found < k and other >= 0 and other != rows[position]:
                found[position, n_found] = other
                found_distances[position, n_found] = distances[own, entry]
                n_found += 1
    return found, found_distances
