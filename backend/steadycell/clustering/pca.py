"""Seurat's NormalizeData, ScaleData and RunPCA, without a dense matrix."""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.linalg import eigh_tridiagonal

from steadycell.clustering.features import variable_genes
from steadycell.records import record
from steadycell.sample import NORMALISED_TOTAL, Sample

VARIABLE_GENES = 2000
_CLIP = 10.0
_TOLERANCE = 1e-8
_STEPS_BETWEEN_CHECKS = 8


@record
class Components:
    """`scores` is cells × PCs, with fewer PCs than asked for if the data have no more.

    A gene's scaled value is min(normalised × inverse_sd, ceiling) − centre, so zeros stay sparse.
    """

    scores: np.ndarray
    genes: np.ndarray
    loadings: np.ndarray
    inverse_sd: np.ndarray
    ceiling: np.ndarray
    centre: np.ndarray

    def project(self, sample: Sample) -> np.ndarray:
        """The scores of another sample of the same genes."""
        matrix = _normalised(sample, self.genes)
        _scale(matrix.indptr, matrix.data, self.inverse_sd, self.ceiling)
        return matrix @ self.loadings - self.centre @ self.loadings


def principal_components(sample: Sample, n_pcs: int, n_genes: int = VARIABLE_GENES) -> Components:
    """The leading PCs of the most variable genes, log-normalised, scaled and clipped at 10."""
    n_cells, n_all_genes = sample.counts.shape
    genes = np.arange(n_all_genes)
    if n_genes < n_all_genes:
        genes = np.sort(variable_genes(sample.counts, n_genes))
    by_gene = _normalised(sample, genes)
    mean, sd = _mean_and_sd(by_gene.indptr, by_gene.data, n_cells)
    inverse_sd = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-9)
    ceiling = _CLIP + mean * inverse_sd
    centre = _scale(by_gene.indptr, by_gene.data, inverse_sd, ceiling) / n_cells
    matrix = by_gene.tocsr()
    del by_gene
    loadings = _leading_vectors(matrix, centre, n_pcs)
    scores = matrix @ loadings - centre @ loadings
    return Components(scores, genes, loadings, inverse_sd, ceiling, centre)


def _normalised(sample: Sample, genes: np.ndarray) -> sparse.csc_array:
    counts = sample.counts if len(genes) == sample.counts.shape[1] else sample.counts[:, genes]
    # A synthetic cell can be empty.
    values = (NORMALISED_TOTAL / np.maximum(sample.totals, 1))[counts.indices]
    values *= counts.data
    np.log1p(values, out=values)
    return sparse.csc_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _leading_vectors(matrix: sparse.csr_array, centre: np.ndarray, n_pcs: int) -> np.ndarray:
    """Lanczos iteration on the covariance, with full reorthogonalisation and no restarts.

    ARPACK restarts, which costs more products, and its answer on few genes is not repeatable.
    """
    n_cells, n_genes = matrix.shape
    rows = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
    n_steps = min(n_genes, 400 + 12 * n_pcs)
    basis = np.empty((n_steps, n_genes))
    diagonal, beside = np.zeros(n_steps), np.zeros(n_steps)
    vector = np.random.default_rng(0).normal(size=n_genes)
    for step in range(n_steps):
        basis[step] = latest = vector / np.linalg.norm(vector)
        vector = _gram_product(*rows, latest) / n_cells - centre * (centre @ latest)
        diagonal[step] = vector @ latest
        size = step + 1
        for known in (basis[max(step - 1, 0) : size], basis[:size]):
            vector -= (known @ vector) @ known
        beside[step] = np.linalg.norm(vector)
        exhausted = size == n_steps or beside[step] < 1e-10
        if exhausted or (size > 3 * n_pcs and size % _STEPS_BETWEEN_CHECKS == 0):
            wanted = (max(size - n_pcs, 0), step)
            variances, mix = eigh_tridiagonal(diagonal[:size], beside[:step], False, "i", wanted)
            if exhausted or np.all(np.abs(beside[step] * mix[-1]) < _TOLERANCE * variances):
                break
    n_found = max(1, int(np.sum(variances > 1e-9)))
    loadings = basis[:size].T @ mix[:, ::-1][:, :n_found]
    return loadings * np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(n_found)])


@njit(cache=True, nogil=True, fastmath=True)
def _gram_product(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    """AᵀA × vector in one pass. Unsigned indices spare numba its check for negative ones."""
    product = np.zeros_like(vector)
    for cell in range(len(indptr) - 1):
        score = 0.0
        for entry in range(indptr[cell], indptr[cell + 1]):
            score += data[entry] * vector[indices[entry]]
        for entry in range(indptr[cell], indptr[cell + 1]):
            product[indices[entry]] += data[entry] * score
    return product


@njit(cache=True, nogil=True, fastmath=True)
def _mean_and_sd(indptr: np.ndarray, data: np.ndarray, n_cells: int) -> np.ndarray:
    moments = np.empty((2, len(indptr) - 1))
    for gene in range(len(indptr) - 1):
        values = data[indptr[gene] : indptr[gene + 1]]
        mean = values.sum() / n_cells
        squares = (n_cells - len(values)) * mean**2
        for entry in range(len(values)):
            squares += (values[entry] - mean) ** 2
        moments[0, gene], moments[1, gene] = mean, np.sqrt(squares / (n_cells - 1))
    return moments


@njit(cache=True, nogil=True, fastmath=True)
def _scale(
    indptr: np.ndarray, data: np.ndarray, inverse_sd: np.ndarray, ceiling: np.ndarray
) -> np.ndarray:
    """Scale and clip in place; returns each gene's sum."""
    sums = np.empty(len(indptr) - 1)
    for gene in range(len(sums)):
        values = data[indptr[gene] : indptr[gene + 1]]
        for entry in range(len(values)):
            values[entry] = min(values[entry] * inverse_sd[gene], ceiling[gene])
        sums[gene] = values.sum()
    return sums
