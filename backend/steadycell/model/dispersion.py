"""Maximum-likelihood θ for many genes at once; the variance is μ + μ² / θ."""

import numba
import numpy as np
from scipy import special

MIN_THETA, MAX_THETA = 1e-3, 1e5
_MAX_LOG_STEP = 1.5


def moment_theta(counts: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A starting value. Both arrays are genes × cells."""
    excess = (np.square(counts - means) - counts).sum(axis=1, dtype=np.float64)
    squares = np.square(means).sum(axis=1, dtype=np.float64)
    return 1 / np.clip(excess / np.maximum(squares, 1e-12), 0.02, 50)


def improve_theta(
    counts: np.ndarray, means: np.ndarray, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One Newton step in log θ, and roughly what it gains in log-likelihood."""
    slope, curvature, genes, values, repeats = _sums_over_cells(counts, means, theta)
    slope -= np.log1p(means / theta[:, None].astype(means.dtype)).sum(axis=1, dtype=np.float64)
    own, shifted = theta[genes], theta[genes] + values
    digammas = special.digamma(shifted) - special.digamma(own)
    trigammas = _trigamma(shifted) - _trigamma(own)
    slope += np.bincount(genes, repeats * digammas, len(theta))
    curvature += np.bincount(genes, repeats * trigammas, len(theta))

    slope *= theta
    curvature = theta**2 * curvature + slope
    # Where the likelihood is not concave, go uphill by the longest step.
    step = slope / np.maximum(-curvature, np.abs(slope) / _MAX_LOG_STEP + 1e-300)
    improved = np.clip(theta * np.exp(step), MIN_THETA, MAX_THETA)
    return improved, np.abs(slope * np.log(improved / theta))


def _trigamma(x: np.ndarray) -> np.ndarray:
    """Good to 1e-4, enough for a step size and far cheaper than SciPy's zeta function."""
    far = x + 2
    return (
        1 / x**2 + 1 / (x + 1) ** 2 + (1 + (1 / 2 + (1 / 6 - 1 / (30 * far**2)) / far) / far) / far
    )


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sums_over_cells(
    counts: np.ndarray, means: np.ndarray, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rational terms of both derivatives, and each gene's distinct counts and their repeats."""
    n_genes, n_cells = counts.shape
    slope, curvature = np.zeros(n_genes), np.zeros(n_genes)
    genes = np.empty(counts.size, np.int32)
    values, repeats = np.empty(counts.size, np.int32), np.empty(counts.size, np.int32)
    tally = np.zeros(256, np.int32)
    found = 0
    for gene in range(n_genes):
        first = second = 0.0
        inverse_theta = 1 / theta[gene]
        for cell in range(n_cells):
            inverse = 1 / (theta[gene] + means[gene, cell])
            residual = (means[gene, cell] - counts[gene, cell]) * inverse
            first += residual
            second += (means[gene, cell] * inverse_theta - residual) * inverse
        slope[gene], curvature[gene] = first, second
        for cell in range(n_cells):
            count = int(counts[gene, cell])
            if count >= len(tally):
                genes[found], values[found], repeats[found] = gene, count, 1
                found += 1
            elif count:
                tally[count] += 1
        for count in range(1, len(tally)):
            if tally[count]:
                genes[found], values[found], repeats[found] = gene, count, tally[count]
                tally[count] = 0
                found += 1
    return slope, curvature, genes[:found], values[:found], repeats[:found]
