"""The Gaussian copula between genes, as a factor model: low rank plus diagonal."""

import numpy as np
from scipy import sparse, special

from steadycell.model.kernels import normal_scores
from steadycell.model.regression import dense_blocks, exponentiate

_MAX_CELLS = 4000
_MAX_GENES = 4000
_MAX_RANK = 20
# Rarer genes are nearly all ties at zero, which say nothing of their latent normals.
_MIN_DETECTED = 0.05
_MAX_SHARED_VARIANCE = 0.95


def fit_loadings(
    counts: sparse.csc_array,
    columns: np.ndarray,
    design: np.ndarray,
    coefficients: np.ndarray,
    theta: np.ndarray,
) -> np.ndarray:
    """Genes × rank loadings, with a factor for each eigenvalue that stands above noise."""
    random = np.random.default_rng(0)
    n_cells, n_genes = counts.shape[0], len(columns)
    detected = np.diff(counts.indptr)[columns]
    genes = np.argsort(-detected, kind="stable")[:_MAX_GENES]
    genes = np.sort(genes[detected[genes] >= _MIN_DETECTED * n_cells])
    cells = np.sort(random.permutation(n_cells)[:_MAX_CELLS])
    freedom = len(cells) - design.shape[1]
    if min(len(genes), freedom) < 10:
        return np.zeros((n_genes, 0), np.float32)

    scores = np.empty((len(genes), len(cells)), np.float32)
    reliability = np.empty(len(genes))
    for part, block in dense_blocks(counts[cells], columns[genes], design.dtype):
        means = exponentiate(coefficients[genes[part]] @ design[cells].T)
        scores[part], again = (
            _standardise(
                normal_scores(block, means, theta[genes[part]], random.random(block.shape, "f4"))
            )
            for _ in range(2)
        )
        reliability[part] = (scores[part] * again).sum(axis=1)

    found = _factors_above_noise(scores, freedom, random)
    # Breaking ties at random weakens a gene's correlations by this share; undo that.
    found /= np.maximum(reliability, 0.25)[:, None]
    shared_variance = np.square(found).sum(axis=1, keepdims=True)
    found /= np.sqrt(np.maximum(shared_variance / _MAX_SHARED_VARIANCE, 1))
    loadings = np.zeros((n_genes, found.shape[1]), np.float32)
    loadings[genes] = found
    return loadings


def _standardise(scores: np.ndarray) -> np.ndarray:
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-12)


def _factors_above_noise(
    scores: np.ndarray, freedom: int, random: np.random.Generator
) -> np.ndarray:
    """Loadings by the spiked covariance model; genes that show none get exact zeros."""
    n_genes = len(scores)
    basis = random.standard_normal((n_genes, min(_MAX_RANK + 12, n_genes)), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(scores @ (scores.T @ basis))[0]
    projected = basis.T @ scores
    eigenvalues, rotation = np.linalg.eigh((projected @ projected.T).astype(np.float64))

    # The Marchenko-Pastur edge, plus four of its Tracy-Widom standard units.
    roots = np.sqrt([n_genes, freedom])
    edge = (roots.sum() ** 2 + 4 * roots.sum() * (1 / roots).sum() ** (1 / 3)) / freedom
    kept = np.flatnonzero(eigenvalues > edge)[::-1][:_MAX_RANK]
    if not len(kept):
        return np.zeros((n_genes, 0))
    aspect = n_genes / freedom
    excess = eigenvalues[kept] - 1 - aspect
    strength = (excess + np.sqrt(excess**2 - 4 * aspect)) / 2
    alignment = (1 - aspect / strength**2) / (1 + aspect / strength)
    vectors = basis @ rotation[:, kept]
    evidence = (vectors**2 / ((1 - alignment) / n_genes)).sum(axis=1)
    loads = evidence > special.chdtri(len(kept), 0.005)
    return vectors * np.sqrt(strength) * loads[:, None]
