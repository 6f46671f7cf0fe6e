"""Normality statistics of every column at once. SciPy's tests loop over them in Python."""

import numpy as np
from scipy import special

# Royston (1995), Remark AS R94: corrections to the two outermost weights, in powers of 1 / √n.
_OUTER_CORRECTIONS = (
    (-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0.0),
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0.0),
)


def shapiro_wilk(values: np.ndarray) -> np.ndarray:
    """W of each column, for six rows or more. Larger is more normal."""
    n = len(values)
    scores = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    outer = scores[[-1, -2]] / np.linalg.norm(scores)
    outer += [np.polyval(correction, n**-0.5) for correction in _OUTER_CORRECTIONS]
    inner = scores[2:-2] / np.linalg.norm(scores[2:-2]) * np.sqrt(1 - 2 * outer @ outer)
    weights = np.concatenate([-outer, inner, outer[::-1]])
    return (weights @ _sorted_scores(values)) ** 2 / (n - 1)


def anderson_darling(values: np.ndarray) -> np.ndarray:
    """A² of each column. Smaller is more normal."""
    n = len(values)
    scores = _sorted_scores(values)
    tail = np.maximum(special.ndtr(-np.abs(scores)), 1e-300)
    near, far = np.log(tail), np.log1p(-tail)
    weights = np.arange(1, 2 * n, 2) / n
    below, above = np.where(scores < 0, near, far), np.where(scores < 0, far, near)
    return -n - weights @ below - weights[::-1] @ above


def _sorted_scores(values: np.ndarray) -> np.ndarray:
    spread = np.maximum(values.std(axis=0, ddof=1), 1e-12)
    return (np.sort(values, axis=0) - values.mean(axis=0)) / spread
