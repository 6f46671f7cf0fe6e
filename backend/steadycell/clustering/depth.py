"""Clusters that differ only in how deeply their cells were sequenced.

Log-normalisation leaves a gradient of depth in the PCs. Cells of a single kind are then cut into
a shallow and a deep half, and the cut is as repeatable as the depths are.
"""

import numpy as np
from scipy import sparse

from steadycell.clustering.features import variable_genes
from steadycell.clustering.pca import VARIABLE_GENES
from steadycell.sample import Sample

# In standard deviations of log depth within the two clusters.
_DEPTH_GAP = 1.0


def split_by_depth(sample: Sample, clusterings: np.ndarray) -> np.ndarray:
    """For each row of labels: do two of its clusters differ in depth, and not in their genes?"""
    counts = sample.counts[:, variable_genes(sample.counts, VARIABLE_GENES)].tocsr().astype(float)
    depths = np.maximum(sample.totals, 1)
    squares = counts.copy()
    squares.data *= counts.data / depths.repeat(np.diff(counts.indptr))
    return np.array([_any_pair(counts, squares, depths, labels) for labels in clusterings])


def _any_pair(
    counts: sparse.csr_array, squares: sparse.csr_array, depths: np.ndarray, labels: np.ndarray
) -> bool:
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sizes, log_depths = members.sum(axis=1), np.log(depths)
    centres = members @ log_depths / sizes
    spreads = members @ np.square(log_depths - centres[labels])
    within = np.sqrt((spreads[:, None] + spreads) / (sizes[:, None] + sizes))
    pairs = np.argwhere(centres[:, None] - centres > _DEPTH_GAP * within + 1e-9)
    if not len(pairs):
        return False
    sums, square_sums = (members @ counts).toarray(), (members @ squares).toarray()
    totals = members @ depths
    return any(
        not _genes_differ(sums[pair], square_sums[pair], totals[pair], sizes[pair].sum())
        for pair in pairs
    )


def _genes_differ(
    sums: np.ndarray, square_sums: np.ndarray, totals: np.ndarray, n_cells: float
) -> bool:
    """Whether two clusters' shares of the genes differ more than a cut through noise makes them.

    The sum of the genes' quasi-Poisson χ² is a projection of the standardised Pearson residuals,
    which depth does not enter. For noise it is about the number of genes, and at most their
    largest squared singular value, (√cells + √genes)². A cut in two keeps 2/π of that excess.
    """
    seen = sums.sum(axis=0) > 0
    sums, square_sums = sums[:, seen], square_sums[:, seen]
    shares = sums.sum(axis=0) / totals.sum()
    dispersions = (square_sums.sum(axis=0) / shares - sums.sum(axis=0)) / n_cells
    expected = totals[:, None] * shares
    chi_squared = (np.square(sums - expected) / expected).sum(axis=0) / np.maximum(
        dispersions, 1e-9
    )
    n_genes = len(shares)
    return chi_squared.sum() > n_genes + 2 / np.pi * (n_cells + 2 * np.sqrt(n_cells * n_genes))
