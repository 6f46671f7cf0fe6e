"""Graphs of cells, built from their nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

_PRUNE = 1 / 15
_NEWTON_STEPS = 8


class Graph(NamedTuple):
    """Symmetric CSR arrays with no diagonal. A merged node's `strength` includes its inside.

    The indices are unsigned, which spares numba its check for negative ones.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    strength: np.ndarray


def shared_neighbour_graph(neighbours: np.ndarray) -> Graph:
    """Seurat's SNN graph: the Jaccard index of two cells' neighbours, dropped below 1/15."""
    listed_by = _rows(neighbours, np.ones(neighbours.shape, bool)).tocsc()
    arrays = (neighbours, listed_by.indptr, listed_by.indices)
    return Graph(*_shared_neighbours(*(array.astype(np.uint32, "C") for array in arrays)))


def fuzzy_graph(neighbours: np.ndarray, distances: np.ndarray) -> Graph:
    """scanpy's graph, which is UMAP's: the fuzzy union of each cell's neighbourhood."""
    to_nearest = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    weights = memberships(np.maximum(distances - to_nearest, 0))[:, 1:].astype(np.float32)
    one_way = _rows(neighbours[:, 1:], weights)
    back = one_way.T.tocsr()
    one_way.sort_indices()
    union = one_way + back - one_way * back
    strength = union @ np.ones(len(neighbours))
    return Graph(
        union.indptr.astype(np.uint64), union.indices.astype(np.uint32), union.data, strength
    )


def memberships(distances: np.ndarray) -> np.ndarray:
    """exp(−d / σ), with each row's σ such that all but its first value sum to log2(k)."""
    relative = distances / (distances[:, -1:] + 1e-12)
    others, rate = relative[:, 1:].T.copy(), np.zeros(len(distances))
    for _ in range(_NEWTON_STEPS):
        weights = np.exp(-rate * others)
        total = weights.sum(axis=0) + 1e-12
        slope = np.einsum("kc,kc->c", weights, others) / total + 1e-12
        # Identical cells can exceed the sum at any σ.
        rate = np.clip(rate + np.log(total / np.log2(distances.shape[1])) / slope, 0, 1000)
    return np.exp(-rate[:, None] * relative)


def _rows(neighbours: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    n_cells, k = neighbours.shape
    starts = np.arange(n_cells + 1, dtype=np.int32) * k
    return sparse.csr_array((values.ravel(), neighbours.ravel(), starts), (n_cells, n_cells))


@njit(cache=True, nogil=True)
def _shared_neighbours(
    neighbours: np.ndarray, starts: np.ndarray, listed_by: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n_cells, k = neighbours.shape
    indptr = np.zeros(n_cells + 1, np.uint64)
    indices = np.empty(n_cells * k * 6, np.uint32)
    weights = np.empty(len(indices), np.float32)
    strength = np.zeros(n_cells)
    shared = np.zeros(n_cells, np.int32)
    met = np.empty(n_cells + 1, np.uint32)
    end = 0
    for cell in range(n_cells):
        n_met = np.uint64(0)
        for neighbour in neighbours[cell]:
            for entry in range(starts[neighbour], starts[neighbour + 1]):
                other = listed_by[entry]
                met[n_met] = other
                n_met += np.uint64(shared[other] == 0)
                shared[other] += 1
        if end + np.int64(n_met) > len(indices):
            indices = np.concatenate((indices, indices))
            weights = np.concatenate((weights, weights))
        for other in met[:n_met]:
            weight = shared[other] / (2 * k - shared[other])
            shared[other] = 0
            indices[end], weights[end] = other, weight
            end += (weight >= _PRUNE) & (other != cell)
        indptr[cell + 1] = end
        for edge in range(indptr[cell], indptr[cell + 1]):
            strength[cell] += weights[edge]
    return indptr, indices[:end], weights[:end], strength
