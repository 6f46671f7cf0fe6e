"""Comparing each gene's variance between samples with that between real donors (Eq. 26 to 29)."""

from collections.abc import Iterable

import numpy as np
from scipy import special, stats

_TRIMMED = 0.1
_RESAMPLES = 2000


def common_panel(variances: Iterable[np.ndarray]) -> np.ndarray:
    """Which genes are in no group's top tenth by variance."""
    return np.all([group <= np.quantile(group, 1 - _TRIMMED) for group in variances], axis=0)


def concordance(u: np.ndarray, w: np.ndarray) -> float:
    """Lin's ρc (Eq. 27): agreement with the line y = x."""
    covariance = np.mean((u - u.mean()) * (w - w.mean()))
    return float(2 * covariance / (u.var() + w.var() + (u.mean() - w.mean()) ** 2))


def compare_variances(variances: np.ndarray, real: np.ndarray) -> dict[str, float]:
    """The median ratio (Eq. 29), and the concordance and rank correlation over genes."""
    # Rounding error is all that a gene with the same count in every sample has.
    both = (variances > 1e-20) & (real > 1e-20)
    return {
        "median_variance_ratio": float(np.median(variances / np.maximum(real, 1e-20))),
        "variance_concordance": concordance(np.log10(variances[both]), np.log10(real[both])),
        "variance_rank_correlation": float(stats.spearmanr(variances, real).statistic),
    }


def total_ratios(variances: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Θ (Eq. 28) for each row of `variances`, and its 95% interval from resampling genes."""
    n_genes = len(real)
    picks = np.random.default_rng(0).integers(n_genes, size=(_RESAMPLES, n_genes))
    weights = np.array([np.bincount(row, minlength=n_genes) for row in picks], np.float64)
    low, high = np.quantile(variances @ weights.T / (weights @ real), [0.025, 0.975], axis=1)
    return np.column_stack([variances.sum(axis=1) / real.sum(), low, high])


def matching_scale(scales: np.ndarray, thetas: np.ndarray, target: float = 1.0) -> float:
    """The λ at which Θ reaches `target`, or the nearer end of `scales`. Θ is near linear in λ²."""
    return float(np.sqrt(np.interp(target, np.maximum.accumulate(thetas), scales**2)))


def donor_margin(profiles: np.ndarray) -> float:
    """The factor within which other donors would put the total variance (95%, by jackknife).

    Resampling genes misses this: genes vary together, and there are few donors.
    """
    n = len(profiles)
    squares = ((profiles - profiles.mean(axis=0)) ** 2).sum(axis=1)
    without_one = np.log(np.maximum(squares.sum() - squares * n / (n - 1), 1e-12))
    return float(np.exp(special.stdtrit(n - 1, 0.975) * np.sqrt((n - 1) * without_one.var())))
