"""Variances and correlations of thousands of genes from a few samples."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

_MAX_PRIOR_FREEDOM = 50.0


@dataclass(frozen=True)
class ShrunkCovariance:
    """The correlation matrix is `factors.T @ factors + intensity × I`; it is never built."""

    variances: np.ndarray
    factors: np.ndarray
    intensity: float
    variance_intensity: float


def shrink_covariance(residuals: np.ndarray, freedom: int) -> ShrunkCovariance:
    """Schäfer and Strimmer (2005): correlations toward 0, variances toward their median.

    `residuals` is samples × genes, centred.
    """
    n = len(residuals)
    squares = residuals**2
    variances = squares.sum(axis=0) / freedom
    target = np.median(variances)
    noise = n**2 / freedom**3 * squares.var(axis=0).sum()
    variance_intensity = _share(noise, ((variances - target) ** 2).sum())

    # Sums over pairs of genes, taken from the samples × samples Gram matrix.
    unit = residuals / np.sqrt(np.maximum(squares.sum(axis=0), 1e-300))
    squares = unit**2
    correlations = ((unit @ unit.T) ** 2).sum() - (squares.sum(axis=0) ** 2).sum()
    products = n * ((squares.sum(axis=1) ** 2).sum() - (squares**2).sum())
    intensity = _share((products - correlations) / freedom, correlations)
    return ShrunkCovariance(
        variances=variance_intensity * target + (1 - variance_intensity) * variances,
        factors=np.sqrt(1 - intensity) * unit,
        intensity=intensity,
        variance_intensity=variance_intensity,
    )


def moderate_variances(
    variances: np.ndarray, freedom: int, means: np.ndarray
) -> tuple[np.ndarray, float]:
    """Smyth's (2004) posterior, around a trend with the mean: its scales and degrees of freedom."""
    floor = max(1e-4 * np.median(variances), 1e-12)
    logs = np.log(np.maximum(variances, floor)) - _log_chi_square_mean(freedom)
    order = np.argsort(means, kind="stable")
    trend = np.empty_like(logs)
    trend[order] = ndimage.uniform_filter1d(logs[order], max(len(logs) // 10, 30))

    # What sampling noise does not explain of the spread around the trend is the prior's.
    spread = np.var(logs - trend) - special.polygamma(1, freedom / 2)
    grid = np.geomspace(_MAX_PRIOR_FREEDOM, 1, 200)
    prior_freedom = float(np.interp(spread, special.polygamma(1, grid / 2), grid))
    prior = np.exp(trend + _log_chi_square_mean(prior_freedom))
    total = prior_freedom + freedom
    return (prior_freedom * prior + freedom * variances) / total, total


def _log_chi_square_mean(freedom: float) -> float:
    return special.digamma(freedom / 2) - np.log(freedom / 2)


def _share(part: float, whole: float) -> float:
    return float(np.clip(part / whole, 0, 1)) if whole > 0 else 1.0
