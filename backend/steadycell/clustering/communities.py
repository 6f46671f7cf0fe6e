"""Louvain, with and without multilevel refinement, SLM and Leiden.

All four maximise modularity by moving nodes and then merging them. They differ in what is merged
(Blondel et al. 2008; Rotta and Noack 2011; Waltman and van Eck 2013; Traag et al. 2019).
"""

import numpy as np
from numba import njit

from steadycell.clustering.graph import Graph

# The real cells' clusters are the ones that users keep, so they should owe little to the seed.
REAL_STARTS = 5
_MAX_ITERATIONS = 10
_LEAST_GAIN = 1e-5
# Nodes are visited at random within runs of this many, whose edges fit the processor's cache.
_RUN = 2048
# Left to settle, large communities trade nodes one by one; merging them does that far faster.
_VISITS = 3


def communities(
    graph: Graph, method: str, resolution: float, rng: np.random.Generator
) -> np.ndarray:
    """Labels from 0. As in Seurat, the method is repeated from its own answer up to 10 times.

    It stops sooner once a repeat adds next to nothing to the modularity.
    """
    labels = np.arange(len(graph.strength), dtype=np.int32)
    total = graph.strength.sum()
    for _ in range(_MAX_ITERATIONS if total else 0):
        if 2 * _improve(graph, labels, method, resolution / total, rng) < _LEAST_GAIN * total:
            break
    return labels


def ranked_starts(
    graph: Graph, method: str, resolution: float, rng: np.random.Generator, n_starts: int
) -> list[np.ndarray]:
    """The labels from several random starts, the highest modularity first."""
    starts = [communities(graph, method, resolution, rng) for _ in range(n_starts)]
    if n_starts > 1:
        starts.sort(key=lambda labels: -modularity(graph, labels, resolution))
    return starts


def modularity(graph: Graph, labels: np.ndarray, resolution: float) -> float:
    total = graph.strength.sum()
    inside = np.repeat(labels, np.diff(graph.indptr).astype(np.int64)) == labels[graph.indices]
    expected = np.square(np.bincount(labels, graph.strength) / total).sum()
    return graph.weights.sum(where=inside, dtype=np.float64) / total - resolution * expected


def _improve(
    graph: Graph, labels: np.ndarray, method: str, penalty: float, rng: np.random.Generator
) -> float:
    """One pass through all levels. Changes `labels` in place; the gain is in units of weight."""
    n_nodes = len(labels)
    gain = _move_nodes(*graph, labels, penalty, _shuffled(rng.random(n_nodes)), False, None)
    parts = labels
    if method in ("slm", "leiden"):
        parts = np.arange(n_nodes, dtype=np.int32)
        queue = _shuffled(rng.random(n_nodes))
        _move_nodes(*graph, parts, penalty, queue, method == "leiden", labels)
    n_parts = int(parts.max()) + 1
    if n_parts == n_nodes:
        return gain
    merged_labels = np.empty(n_parts, np.int32)
    merged_labels[parts] = labels
    above = _improve(Graph(*_merge(*graph, parts, n_parts)), merged_labels, method, penalty, rng)
    labels[:] = merged_labels[parts]
    if above and method == "louvain_refined":
        gain += _move_nodes(*graph, labels, penalty, _shuffled(rng.random(n_nodes)), False, None)
    return gain + above


@njit(cache=True, nogil=True)
def _shuffled(uniform: np.ndarray) -> np.ndarray:
    order = np.empty(len(uniform), np.uint32)
    for node in range(len(uniform)):
        place = node - int(uniform[node] * (node % _RUN + 1))
        order[node] = order[place]
        order[place] = node
    return order


@njit(cache=True, nogil=True)
def _move_nodes(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    strength: np.ndarray,
    labels: np.ndarray,
    penalty: float,
    queue: np.ndarray,
    only_lone_nodes: bool,
    within: np.ndarray | None,
) -> float:
    """Move each node to its best community, revisiting only the neighbours of nodes that moved.

    Given the coarser labels `within`, nodes join only those that share theirs. Returns the gain.
    """
    n_nodes = len(labels)
    volume = np.zeros(n_nodes)
    size = np.zeros(n_nodes, np.int32)
    for node in range(n_nodes):
        volume[labels[node]] += strength[node]
        size[labels[node]] += 1
    unused = np.empty(n_nodes, np.int32)
    n_unused = 0
    for label in range(n_nodes):
        if size[label] == 0:
            unused[n_unused] = label
            n_unused += 1
    link = np.zeros(n_nodes)
    met = np.empty(n_nodes + 1, np.uint32)
    queued = np.ones(n_nodes, np.bool_)
    head, n_queued, gained = 0, n_nodes, 0.0
    for visit in range(_VISITS * n_nodes):
        if not n_queued:
            break
        node = queue[head]
        head = head + 1 if head + 1 < n_nodes else 0
        n_queued -= 1
        queued[node] = False
        own = labels[node]
        cost = strength[node] * penalty
        if size[own] > 1:
            if only_lone_nodes:
                continue
            # Most nodes lie deep in their community, which one quick sum shows.
            if visit < n_nodes and _inward_pull(
                indptr[node], indptr[node + 1], indices, weights, labels, own
            ) >= cost * (volume[own] - strength[node]):
                continue
        n_met = np.uint64(0)
        for edge in range(indptr[node], indptr[node + 1]):
            linked = np.uint32(labels[indices[edge]])
            met[n_met] = linked
            allowed = within is None or within[indices[edge]] == within[node]
            n_met += np.uint64(allowed & (link[linked] == 0))
            link[linked] += weights[edge] * allowed
        volume[own] -= strength[node]
        staying = link[own] - cost * volume[own]
        best, best_gain = own, staying + 1e-9
        for position in range(n_met):
            label = met[position]
            gain = link[label] - cost * volume[label]
            link[label] = 0
            if gain > best_gain:
                best, best_gain = np.int32(label), gain
        if best_gain < 0 and size[own] > 1:
            n_unused -= 1
            best, best_gain = unused[n_unused], 0.0
        volume[best] += strength[node]
        if best == own:
            continue
        gained += best_gain - staying
        labels[node] = best
        size[best] += 1
        size[own] -= 1
        if size[own] == 0:
            unused[n_unused] = own
            n_unused += 1
        if not only_lone_nodes:
            for edge in range(indptr[node], indptr[node + 1]):
                other = indices[edge]
                allowed = within is None or within[other] == within[node]
                if allowed and not queued[other] and labels[other] != best:
                    queued[other] = True
                    queue[(head + n_queued) % n_nodes] = other
                    n_queued += 1
    n_used = 0
    for label in range(n_nodes):
        met[label] = n_used
        n_used += size[label] > 0
    for node in range(n_nodes):
        labels[node] = met[labels[node]]
    return gained


@njit(cache=True, nogil=True, fastmath=True)
def _inward_pull(
    start: int, end: int, indices: np.ndarray, weights: np.ndarray, labels: np.ndarray, own: int
) -> float:
    """The weight of a node's edges into its community, less that of its others."""
    pull = np.float32(0)
    for edge in range(start, end):
        pull += weights[edge] if labels[indices[edge]] == own else -weights[edge]
    return float(pull)


@njit(cache=True, nogil=True)
def _merge(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    strength: np.ndarray,
    parts: np.ndarray,
    n_parts: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The graph with a node for each part."""
    first = np.full(n_parts, -1, np.int32)
    following = np.empty(len(parts), np.int32)
    for node in range(len(parts)):
        following[node], first[parts[node]] = first[parts[node]], node
    new_indptr = np.zeros(n_parts + 1, np.uint64)
    new_indices, new_weights = np.empty_like(indices), np.empty_like(weights)
    new_strength, link = np.zeros(n_parts), np.zeros(n_parts)
    met = np.empty(n_parts + 1, np.uint32)
    end = 0
    for part in range(n_parts):
        node, n_met = first[part], np.uint64(0)
        while node >= 0:
            new_strength[part] += strength[node]
            for edge in range(indptr[node], indptr[node + 1]):
                other = np.uint32(parts[indices[edge]])
                met[n_met] = other
                n_met += np.uint64(link[other] == 0)
                link[other] += weights[edge]
            node = following[node]
        for other in met[:n_met]:
            if other != part:
                new_indices[end], new_weights[end] = other, link[other]
                end += 1
            link[other] = 0
        new_indptr[part + 1] = end
    return new_indptr, new_indices[:end], new_weights[:end], new_strength
