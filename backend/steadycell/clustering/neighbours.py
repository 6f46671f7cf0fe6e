"""Nearest neighbours: exact up to `EXACT_CELLS` points, and at the same cost a point beyond.

The points are cut into leaves by a k-d tree. A query is compared with whole leaves at once, and
skips those whose bounding box is farther away than the neighbours it already has.
"""

import numpy as np
from numba import njit

_LEAF = 128
_LEAVES_SEARCHED = 128
EXACT_CELLS = _LEAF * _LEAVES_SEARCHED
_DIMENSIONS_AT_ONCE = 5


def nearest(
    points: np.ndarray, k: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and distances, nearest first. Without `queries`, each point heads its own row."""
    centre = points.mean(axis=0)
    order, leaves = _cut_into_leaves(points - centre)
    query_order, query_leaves = order, leaves
    if queries is not None:
        query_order, query_leaves = _cut_into_leaves(queries - centre)
    low, high, middle = (summary(leaves, axis=2).T.copy() for summary in (np.min, np.max, np.mean))
    found, squares = _search(
        leaves, low, high, middle, len(points), query_leaves, min(k, len(points)), queries is None
    )
    rows = np.argsort(query_order)
    return order[found[rows]], np.sqrt(np.maximum(squares[rows], 0), dtype=np.float64)


def nearby_order(points: np.ndarray) -> np.ndarray:
    """An order in which neighbours lie close in memory; graphs of many cells gain twofold."""
    return _cut_into_leaves(points)[0]


def approximation_notes(n_cells: int) -> list[str]:
    if n_cells <= EXACT_CELLS:
        return []
    return [
        f"Nearest neighbours are approximate above {EXACT_CELLS:,} cells: each cell's are sought "
        f"among the {EXACT_CELLS:,} cells around it."
    ]


def _cut_into_leaves(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points' order, and leaves × dimensions × points; the last point fills the last leaf."""
    n_points, n_dimensions = points.shape
    padded = np.pad(points.astype(np.float32), ((0, 0), (0, -n_dimensions % _DIMENSIONS_AT_ONCE)))
    order = np.arange(n_points, dtype=np.int32)
    nodes = [order]
    while nodes:
        node = nodes.pop()
        if len(node) > _LEAF:
            spread = padded[node[:: len(node) // _LEAF]].var(axis=0)
            node[:] = node[np.argsort(padded[node, spread.argmax()], kind="stable")]
            half = -(-len(node) // _LEAF) // 2 * _LEAF
            nodes += [node[:half], node[half:]]
    filled = padded[np.pad(order, (0, -n_points % _LEAF), "edge")]
    return order, filled.reshape(-1, _LEAF, padded.shape[1]).transpose(0, 2, 1).copy()


@njit(cache=True, nogil=True, fastmath=True)
def _search(
    leaves: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    middle: np.ndarray,
    n_points: int,
    query_leaves: np.ndarray,
    k: int,
    same_points: bool,
) -> tuple[np.ndarray, np.ndarray]:
    n_leaves, n_dimensions, _ = leaves.shape
    found = np.zeros((len(query_leaves) * _LEAF, k), np.int32)
    squares = np.full(found.shape, 1e37, np.float32)
    bounds = np.empty((_LEAF, n_leaves), np.float32)
    to_middle = np.empty(n_leaves, np.float32)
    to_points = np.empty(_LEAF, np.float32)
    closer = np.empty(_LEAF + 1, np.uint32)
    for block in range(len(query_leaves)):
        queries = query_leaves[block].T.copy()
        remoteness = np.zeros(n_leaves)
        for query in range(_LEAF):
            _leaf_distances(queries[query], low, high, middle, bounds[query], to_middle)
            remoteness += to_middle
        if same_points:
            remoteness[block] = -1
        # Leaf by leaf, so that a leaf stays in the processor's cache for all queries of a block.
        for leaf in np.argsort(remoteness):
            size = min(_LEAF, n_points - leaf * _LEAF)
            for query in range(_LEAF):
                row = block * _LEAF + query
                worst = squares[row, k - 1]
                is_own = same_points and leaf == block
                if bounds[query, leaf] >= worst and not is_own:
                    continue
                to_points[:] = 0
                for first in range(0, n_dimensions, _DIMENSIONS_AT_ONCE):
                    for point in range(_LEAF):
                        total = to_points[point]
                        for offset in range(_DIMENSIONS_AT_ONCE):
                            axis = np.uint64(first + offset)
                            gap = leaves[leaf, axis, point] - queries[query, axis]
                            total += gap * gap
                        to_points[point] = total
                if is_own:
                    to_points[query] = -1
                any_closer = False
                for point in range(_LEAF):
                    any_closer |= to_points[point] < worst
                if not any_closer:
                    continue
                n_closer = np.uint64(0)
                for point in range(size):
                    closer[n_closer] = point
                    n_closer += np.uint64(to_points[point] < worst)
                for position in range(n_closer):
                    square = to_points[closer[position]]
                    if square < squares[row, k - 1]:
                        slot = k - 1
                        while slot > 0 and squares[row, slot - 1] > square:
                            squares[row, slot] = squares[row, slot - 1]
                            found[row, slot] = found[row, slot - 1]
                            slot -= 1
                        squares[row, slot] = square
                        found[row, slot] = leaf * _LEAF + closer[position]
    return found, squares


@njit(cache=True, nogil=True, fastmath=True)
def _leaf_distances(
    query: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    middle: np.ndarray,
    to_box: np.ndarray,
    to_middle: np.ndarray,
) -> None:
    """Squared distances to each leaf. Leaves past the nearest ones are put out of reach."""
    to_box[:] = 0
    to_middle[:] = 0
    for axis in range(len(query)):
        value = query[axis]
        for leaf in range(len(to_box)):
            gap = max(low[axis, leaf] - value, value - high[axis, leaf], np.float32(0))
            to_box[leaf] += gap * gap
            gap = middle[axis, leaf] - value
            to_middle[leaf] += gap * gap
    if len(to_box) <= _LEAVES_SEARCHED:
        return
    near, far = np.float32(0), to_middle.max()
    for _ in range(20):
        reach = (near + far) / np.float32(2)
        n_within = np.int32(0)
        for leaf in range(len(to_box)):
            n_within += to_middle[leaf] <= reach
        near, far = (reach, far) if n_within < _LEAVES_SEARCHED else (near, reach)
    for leaf in range(len(to_box)):
        if to_middle[leaf] > far:
            to_box[leaf] = 1e38
