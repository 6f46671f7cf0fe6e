"""Graphs of cells, built from their nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

_PRUNE = 1 / 15
_NEWTON_STEPS = 8


class Graph(NamedTuple):
    """Symmetric CSR arrays with no diagonal. A merged node's `strength` includes its inside."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    strength: np.ndarray


def shared_neighbour_graph(neighbours: np.ndarray) -> Graph:
    """Seurat's SNN graph: the Jaccard index of two cells' neighbours, dropped below 1/15."""
    n_cells, k = neighbours.shape
    flat = neighbours.ravel()
    listed_by = (np.argsort(flat, kind="stable") // k).astype(np.int32)
    times_listed = np.bincount(flat, minlength=n_cells)
    starts = np.concatenate([[0], np.cumsum(times_listed)])
    return Graph(*_shared_neighbours(np.ascontiguousarray(neighbours), starts, listed_by))


def fuzzy_graph(neighbours: np.ndarray, distances: np.ndarray) -> Graph:
    """scanpy's graph, which is UMAP's: the fuzzy union of each cell's neighbourhood."""
    n_cells, k = neighbours.shape
    to_nearest = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    weights = memberships(np.maximum(distances - to_nearest, 0))[:, 1:].astype(np.float32)
    starts = np.arange(n_cells + 1, dtype=np.int32) * (k - 1)
    one_way = sparse.csr_array((weights.ravel(), neighbours[:, 1:].ravel(), starts), (n_cells,) * 2)
    back = one_way.T.tocsr()
    one_way.sort_indices()
    union = one_way + back - one_way * back
    strength = union @ np.ones(n_cells)
    return Graph(union.indptr.astype(np.int64), union.indices, union.data, strength)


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


@njit(cache=True, nogil=True)
def _shared_neighbours(
    neighbours: np.ndarray, starts: np.ndarray, listed_by: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n_cells, k = neighbours.shape
    indptr = np.zeros(n_cells + 1, np.int64)
    indices = np.empty(n_cells * k * 6, np.int32)
    weights = np.empty(len(indices), np.float32)
    strength = np.zeros(n_cells)
    shared = np.zeros(n_cells, np.int32)
    met = np.empty(n_cells + 1, np.int32)
    end = 0
    for cell in range(n_cells):
        n_met = 0
        for neighbour in neighbours[cell]:
            for other in listed_by[starts[neighbour] : starts[neighbour + 1]]:
                met[n_met] = other
                n_met += shared[other] == 0
                shared[other] += 1
        if end + n_met > len(indices):
            indices = np.concatenate((indices, indices))
            weights = np.concatenate((weights, weights))
        for other in met[:n_met]:
            weight = shared[other] / (2 * k - shared[other])
            shared[other] = 0
            if weight >= _PRUNE and other != cell:
                indices[end] = other
                weights[end] = weight
                strength[cell] += weights[end]
                end += 1
        indptr[cell + 1] = end
    return indptr, indices[:end], weights[:end], strength
