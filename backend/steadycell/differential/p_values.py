"""Tail probabilities and their adjustment, in natural logs: p-values underflow to 0 and tie."""

import numpy as np
from scipy import special

_SMALLEST_EXACT = 1e-300


def log_chi_square_1(statistic: np.ndarray) -> np.ndarray:
    """The upper tail on 1 degree of freedom. A negative statistic is rounding, and counts as 0."""
    return np.minimum(np.log(2) + special.log_ndtr(-np.sqrt(np.maximum(statistic, 0))), 0)


def log_chi_square_3(statistic: np.ndarray) -> np.ndarray:
    statistic = np.maximum(statistic, _SMALLEST_EXACT)
    density_term = (np.log(2 * statistic / np.pi) - statistic) / 2
    return np.minimum(np.logaddexp(log_chi_square_1(statistic), density_term), 0)


def log_student(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Both tails of Student's t."""
    t, df = np.broadcast_arrays(t, df)
    p = 2 * special.stdtr(df, -np.abs(t))
    log_p = np.log(np.maximum(p, _SMALLEST_EXACT))
    far = p < _SMALLEST_EXACT
    # The first term of the incomplete beta function's continued fraction, off by O(1 / t²).
    a, x = df[far] / 2, df[far] / (df[far] + t[far] ** 2)
    log_front = a * np.log(x) + np.log1p(-x) / 2 - np.log(a) - special.betaln(a, 0.5)
    log_p[far] = log_front - np.log1p(-x * (a + 0.5) / (a + 1))
    return log_p


def log_benjamini_hochberg(log_p: np.ndarray) -> np.ndarray:
    """Adjust along the last axis."""
    n = log_p.shape[-1]
    order = np.argsort(-log_p, axis=-1)
    scaled = np.take_along_axis(log_p, order, -1) + np.log(n / np.arange(n, 0, -1))
    adjusted = np.empty_like(scaled)
    np.put_along_axis(adjusted, order, np.minimum.accumulate(scaled, axis=-1), -1)
    return adjusted
