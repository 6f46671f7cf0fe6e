"""Seurat's NormalizeData, ScaleData and RunPCA, without a dense matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from steadycell.clustering.features import variable_genes
from steadycell.records import record
from steadycell.sample import NORMALISED_TOTAL, Sample

_CLIP = 10.0


@record
class Components:
    """`scores` is cells × PCs, with fewer PCs than asked for if the data have no more."""

    scores: np.ndarray
    genes: np.ndarray
    loadings: np.ndarray
    inverse_sd: np.ndarray
    ceiling: np.ndarray
    centre: np.ndarray

    def project(self, sample: Sample) -> np.ndarray:
        """The scores of another sample of the same genes."""
        matrix = _normalised(sample, self.genes)
        _scale(matrix, self.inverse_sd, self.ceiling)
        return matrix @ self.loadings - self.centre @ self.loadings


def principal_components(sample: Sample, n_pcs: int, n_genes: int = 2000) -> Components:
    """The leading PCs of the most variable genes, log-normalised, scaled and clipped at 10."""
    genes = np.sort(variable_genes(sample.counts, n_genes))
    matrix = _normalised(sample, genes)
    n = matrix.shape[0]
    mean = matrix.sum(axis=0) / n
    sd = np.sqrt(np.maximum(matrix.power(2).sum(axis=0) - n * mean**2, 0) / (n - 1))
    inverse_sd = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-6)
    ceiling = _CLIP + mean * inverse_sd
    _scale(matrix, inverse_sd, ceiling)
    centre = matrix.sum(axis=0) / n
    n_pcs = max(1, min(n_pcs, n - 1, len(genes) - 1))
    operator = LinearOperator(
        (len(genes),) * 2, lambda v: matrix.T @ (matrix @ v) - n * centre * (centre @ v) + v
    )
    start = np.random.default_rng(0).normal(size=len(genes))
    loadings = eigsh(operator, n_pcs, v0=start, tol=1e-9)[1][:, ::-1].copy()
    scores = matrix @ loadings - centre @ loadings
    return Components(scores, genes, loadings, inverse_sd, ceiling, centre)


def _normalised(sample: Sample, genes: np.ndarray) -> sparse.csc_array:
    matrix = sample.counts[:, genes].astype(np.float64)
    matrix.data = np.log1p(matrix.data / sample.totals[matrix.indices] * NORMALISED_TOTAL)
    return matrix


def _scale(matrix: sparse.csc_array, inverse_sd: np.ndarray, ceiling: np.ndarray) -> None:
    sizes = np.diff(matrix.indptr)
    matrix.data = np.minimum(matrix.data * np.repeat(inverse_sd, sizes), np.repeat(ceiling, sizes))
