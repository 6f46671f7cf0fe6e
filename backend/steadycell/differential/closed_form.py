"""The three tests that need only sums over each side: Welch's t, bimod and Poisson."""

import numpy as np
from scipy.special import xlogy

from steadycell.differential.p_values import log_chi_square_1, log_chi_square_3, log_student
from steadycell.differential.sides import Block

# Below this a variance is rounding error. As a floor, it keeps the evidence from constant values
# finite, where R stops or returns NaN.
_LEAST_VARIANCE = 1e-12
_LEAST_SHARE = 1e-5
_FEWEST_TRULY_IDENTICAL = 10


def welch(block: Block) -> np.ndarray:
    """Log p-values of Welch's t-test on the normalised values."""
    n, values = block.sides.total(), block.normalised()
    sums = block.sums(values)
    errors = np.maximum(_variance(n, sums, block.sums(values**2)), _LEAST_VARIANCE) / n
    means = sums / n
    df = errors.sum(axis=0) ** 2 / (errors**2 / (n - 1)).sum(axis=0)
    return log_student((means[0] - means[1]) / np.sqrt(errors.sum(axis=0)), df)


def bimod(block: Block) -> np.ndarray:
    """Log p-values of McDavid's likelihood-ratio test: a share of zeros, and a normal above 0."""
    values = block.normalised()
    moments = block.sides.total(), block.n_detected, block.sums(values), block.sums(values**2)
    apart = _bimod_likelihood(*moments, fewest=_FEWEST_TRULY_IDENTICAL).sum(axis=0)
    together = _bimod_likelihood(*(moment.sum(axis=0) for moment in moments), fewest=2)
    return log_chi_square_3(2 * (apart - together))


def poisson(block: Block) -> np.ndarray:
    """Log p-values of the Poisson likelihood-ratio test, with the cells' totals as offset."""
    observed = block.sums(block.sample.counts.data.astype(float))
    depth = block.sides.total(block.sample.totals)
    expected = np.maximum(observed.sum(axis=0), 1) * depth / depth.sum(axis=0)
    return log_chi_square_1(2 * xlogy(observed, observed / expected).sum(axis=0))


def _variance(n: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return (squares - sums**2 / np.maximum(n, 1)) / np.maximum(n - 1, 1)


def _bimod_likelihood(
    n: np.ndarray, n_detected: np.ndarray, sums: np.ndarray, squares: np.ndarray, *, fewest: int
) -> np.ndarray:
    share = np.clip(n_detected / n, _LEAST_SHARE, 1 - _LEAST_SHARE)
    spread = _variance(n_detected, sums, squares)
    identical = spread < _LEAST_VARIANCE
    # Seurat gives a single value variance 1. A few cells of one side that happen to share a count
    # and a total say no more than that, yet get p = 0 there.
    unknown = identical & (n_detected < fewest)
    variance = np.where(unknown, 1, np.maximum(spread, _LEAST_VARIANCE))
    residuals = np.where(identical, 0, n_detected - 1)
    zeros = (n - n_detected) * np.log1p(-share) + n_detected * np.log(share)
    return zeros - (n_detected * np.log(2 * np.pi * variance) + residuals) / 2
