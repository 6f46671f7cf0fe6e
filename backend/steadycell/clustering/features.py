"""Variable genes by Seurat's `vst` method (Stuart et al. 2019)."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

Columns = np.ndarray | slice
_ALL = slice(None)
_SPAN = 0.3
_VERTICES = 48
# A quadratic through fewer genes than this would follow the very genes it should single out.
_MIN_WINDOW = 10


class GeneVariances(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray
    expected: np.ndarray
    standardised: np.ndarray


def variable_genes(counts: sparse.csc_array, n: int, among: Columns = _ALL) -> np.ndarray:
    """The positions in `among` of its `n` most variable genes, most variable first."""
    return np.argsort(-gene_variances(counts, among).standardised, kind="stable")[:n]


def gene_variances(counts: sparse.csc_array, among: Columns = _ALL) -> GeneVariances:
    """Each gene's variance after scaling by the one expected at its mean, clipped at √cells."""
    n_cells = counts.shape[0]
    mean, variance, largest = _moments(counts.indptr, counts.data, n_cells)[:, among]
    starts, ends = counts.indptr[:-1][among], counts.indptr[1:][among]
    varies = variance > 0
    expected = np.zeros_like(mean)
    if varies.any():
        expected[varies] = 10 ** _loess(np.log10(mean[varies]), np.log10(variance[varies]))
    standardised = np.divide(variance, expected, out=np.zeros_like(mean), where=varies)
    ceiling = mean + np.sqrt(n_cells * expected)
    for gene in np.flatnonzero(varies & (largest > ceiling)):
        values = counts.data[starts[gene] : ends[gene]]
        excess = (values[values > ceiling[gene]] - mean[gene]) ** 2 / expected[gene] - n_cells
        standardised[gene] -= excess.sum() / (n_cells - 1)
    return GeneVariances(mean, variance, expected, standardised)


def _loess(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Quadratic loess, fitted at some vertices and interpolated between them, as R's is."""
    order = np.argsort(x, kind="stable")
    sorted_x = x[order]
    by_rank = sorted_x[np.linspace(0, len(x) - 1, _VERTICES).astype(np.int64)]
    vertices = np.union1d(by_rank, np.linspace(sorted_x[0], sorted_x[-1], 2 * _VERTICES))
    window = min(len(x), max(int(_SPAN * len(x)), _MIN_WINDOW))
    x_sums, y_sums = _local_sums(sorted_x, y[order], vertices, window)
    normal = x_sums[:, [[0, 1, 2], [1, 2, 3], [2, 3, 4]]]
    # Rare genes share a few means, so a window may not determine a slope or a curvature.
    normal += 1e-9 * x_sums[:, :1, None] * np.diag([0.0, 1.0, 1.0])
    return np.interp(x, vertices, np.linalg.solve(normal, y_sums[..., None])[:, 0, 0])


@njit(cache=True, nogil=True, fastmath=True)
def _local_sums(
    x: np.ndarray, y: np.ndarray, vertices: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Tricube-weighted sums of u⁰..u⁴ and y·u⁰..y·u² over the genes nearest to each vertex."""
    x_sums = np.zeros((len(vertices), 5))
    y_sums = np.zeros((len(vertices), 3))
    first = 0
    for row, vertex in enumerate(vertices):
        while first + window < len(x) and x[first + window] - vertex < vertex - x[first]:
            first += 1
        radius = max(vertex - x[first], x[first + window - 1] - vertex) * 1.0001 + 1e-12
        for gene in range(first, first + window):
            u = (x[gene] - vertex) / radius
            term = (1 - abs(u) ** 3) ** 3
            for power in range(5):
                x_sums[row, power] += term
                if power < 3:
                    y_sums[row, power] += term * y[gene]
                term *= u
    return x_sums, y_sums


@njit(cache=True, nogil=True)
def _moments(indptr: np.ndarray, data: np.ndarray, n_cells: int) -> np.ndarray:
    moments = np.zeros((3, len(indptr) - 1))
    for gene in range(len(indptr) - 1):
        total = squares = largest = 0
        for count in data[indptr[gene] : indptr[gene + 1]]:
            total += count
            squares += np.int64(count) * count
            largest = max(largest, count)
        mean = total / n_cells
        moments[0, gene] = mean
        moments[1, gene] = (squares - total * mean) / (n_cells - 1)
        moments[2, gene] = largest
    return moments
