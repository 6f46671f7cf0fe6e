"""UMAP's layout and transform (McInnes et al. 2018), on one small kernel.

umap-learn takes a minute to import after installation and seconds ever after, and its transform
needs the pickled model. `benchmarks/validation.py` holds these maps to the quality of its own.
"""

import numpy as np
from numba import njit
from scipy import sparse

from steadycell.clustering.graph import fuzzy_graph, memberships
from steadycell.clustering.neighbours import nearest

NEIGHBOURS = 15
EPOCHS = 200
# Similarity in the map is 1 / (1 + a·d²ᵇ). These are UMAP's a and b for its default min_dist, 0.1.
_A, _B = 1.577, 0.895
_START_WIDTH = 10.0
_PLACING_STEP = 0.25
_REPULSIONS = 5
_LARGEST_MOVE = np.float32(4)
_EDGES_AT_ONCE = 256
_DROPPED_BITS = 18


def lay_out(scores: np.ndarray) -> np.ndarray:
    """Two coordinates for each row of `scores`, starting from its first two PCs."""
    n_cells, ties = len(scores), fuzzy_graph(*nearest(scores, NEIGHBOURS))
    graph = sparse.csr_array((ties.weights, ties.indices, ties.indptr), (n_cells, n_cells))
    placed = np.random.default_rng(0).normal(0, 1e-4, (n_cells, 2)).astype(np.float32)
    leading = scores[:, :2]
    placed[:, : leading.shape[1]] += _START_WIDTH * leading / (np.ptp(leading, axis=0) + 1e-12)
    _settle(placed, placed, *_edges(graph), _forces(), EPOCHS, 1.0, True)
    return placed


def place(scores: np.ndarray, real_scores: np.ndarray, real_coordinates: np.ndarray) -> np.ndarray:
    """Coordinates of new cells, given on the real sample's PCs, among real cells that stay put."""
    neighbours, distances = nearest(real_scores, NEIGHBOURS, scores)
    weights = memberships(distances)
    starts = np.arange(len(scores) + 1) * neighbours.shape[1]
    shape = (len(scores), len(real_scores))
    graph = sparse.csr_array((weights.ravel(), neighbours.ravel(), starts), shape)
    placed = (graph @ real_coordinates / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    _settle(placed, real_coordinates, *_edges(graph), _forces(), EPOCHS // 3, _PLACING_STEP, False)
    return placed


def _edges(graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge's cell, its neighbour, and the share of epochs in which it acts.

    Every cell's first edge comes before any second one. Successive moves are then of different
    cells, so the processor overlaps them.
    """
    edges = graph.tocoo()
    order = np.argsort(np.arange(edges.nnz) - graph.indptr[edges.row], kind="stable")
    rates = (edges.data[order] / edges.data.max()).astype(np.float32)
    return edges.row[order].astype(np.uint32), edges.col[order].astype(np.uint32), rates


def _forces() -> np.ndarray:
    """The pull and the push, looked up by the leading bits of a float32 squared distance."""
    bits = np.arange(np.float32(np.inf).view(np.int32) >> _DROPPED_BITS, dtype=np.int32)
    middles = (bits << _DROPPED_BITS) + (1 << _DROPPED_BITS - 1)
    squared = middles.view(np.float32).astype(np.float64)
    power = _A * squared**_B
    forces = 2 * _B / (1 + power) * np.array([-power / squared, 1 / (1e-3 + squared)])
    return forces.astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _settle(
    placed: np.ndarray,
    anchors: np.ndarray,
    cells: np.ndarray,
    neighbours: np.ndarray,
    rates: np.ndarray,
    forces: np.ndarray,
    epochs: int,
    first_step: float,
    mutual: bool,
) -> None:
    """Gradient descent on `placed`: an edge's neighbour pulls its cell, random anchors push it."""
    pull, push = forces[0], forces[1]
    due = np.empty(_EDGES_AT_ONCE + 1, np.uint32)
    state, n_anchors, half = np.uint64(1), np.uint64(len(anchors)), np.uint64(32)
    for epoch in range(1, epochs):
        step = np.float32(first_step * (1 - (epoch - 1) / epochs))
        for first in range(0, len(cells), _EDGES_AT_ONCE):
            n_due = 0
            for edge in range(first, min(first + _EDGES_AT_ONCE, len(cells))):
                due[n_due] = edge
                n_due += int(epoch * rates[edge]) > int((epoch - 1) * rates[edge])
            for position in range(n_due):
                cell, other = cells[due[position]], neighbours[due[position]]
                dx, dy = _move(placed, cell, anchors, other, pull, step)
                if mutual:
                    anchors[other, 0] -= dx
                    anchors[other, 1] -= dy
            for _ in range(_REPULSIONS):
                for position in range(n_due):
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    stranger = (state >> half) * n_anchors >> half
                    _move(placed, cells[due[position]], anchors, stranger, push, step)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _move(
    placed: np.ndarray,
    cell: np.uint32,
    anchors: np.ndarray,
    other: np.unsignedinteger,
    forces: np.ndarray,
    step: np.float32,
) -> tuple[np.float32, np.float32]:
    dx, dy = placed[cell, 0] - anchors[other, 0], placed[cell, 1] - anchors[other, 1]
    force = forces[np.uint32(np.float32(dx * dx + dy * dy).view(np.uint32) >> _DROPPED_BITS)]
    dx = step * min(max(force * dx, -_LARGEST_MOVE), _LARGEST_MOVE)
    dy = step * min(max(force * dy, -_LARGEST_MOVE), _LARGEST_MOVE)
    placed[cell, 0] += dx
    placed[cell, 1] += dy
    return dx, dy
