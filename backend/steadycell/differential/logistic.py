"""The likelihood-ratio test of the logistic regression of group on expression."""

import math

import numpy as np
from numba import njit

from steadycell.differential.p_values import log_chi_square_1
from steadycell.differential.sides import Block

_MAX_EVALUATIONS = 200
_TOLERANCE = 1e-8
_LARGEST_PRODUCT = 1e300


def logistic(block: Block) -> np.ndarray:
    """Log p-values. A gene that separates the groups gets the limit of its likelihood."""
    values, sides = block.normalised(), block.sides
    n_group = np.ascontiguousarray(sides.total()[0, :, 0])
    starts = block.sample.counts.indptr
    gains = _gains(values, starts, block.sums(values)[0], n_group, len(sides.codes))
    return log_chi_square_1(2 * gains)


@njit(cache=True, nogil=True)
def _gains(
    values: np.ndarray,
    starts: np.ndarray,
    group_sums: np.ndarray,
    n_group: np.ndarray,
    n_cells: int,
) -> np.ndarray:
    """How far Newton's method lifts each log-likelihood above that of the intercept alone."""
    gains = np.zeros(group_sums.shape)
    for gene in range(len(starts) - 1):
        x = values[starts[gene] : starts[gene + 1]]
        for comparison in range(len(n_group)):
            n, x_sum = n_group[comparison], group_sums[comparison, gene]
            share = n / n_cells
            null = n * math.log(share) + (n_cells - n) * math.log1p(-share)
            intercept, slope, best = math.log(share / (1 - share)), 0.0, -np.inf
            step_a = step_b = 0.0
            for _ in range(_MAX_EVALUATIONS):
                a, b = intercept + step_a, slope + step_b
                log_sum, p, px, w, wx, wxx = _evaluate(x, n_cells - len(x), a, b)
                likelihood = a * n + b * x_sum - log_sum
                if likelihood < best - _TOLERANCE:
                    step_a, step_b = step_a / 2, step_b / 2
                    continue
                intercept, slope, best = a, b, likelihood
                determinant = w * wxx - wx * wx
                if determinant <= 1e-13 * w * wxx:
                    break
                step_a = (wxx * (n - p) - wx * (x_sum - px)) / determinant
                step_b = (w * (x_sum - px) - wx * (n - p)) / determinant
                still_to_gain = (step_a * (n - p) + step_b * (x_sum - px)) / 2
                if still_to_gain < _TOLERANCE:
                    best += still_to_gain
                    break
            gains[comparison, gene] = best - null
    return gains


@njit(cache=True, nogil=True, error_model="numpy")
def _evaluate(x: np.ndarray, n_zeros: int, a: float, b: float) -> tuple[float, ...]:
    """Sums over all cells of log(1 + e^η), p, p x, w, w x and w x², where w = p (1 − p)."""
    small = math.exp(-abs(a))
    log_sum = n_zeros * (max(a, 0.0) + math.log1p(small))
    p = n_zeros * (1.0 if a > 0 else small) / (1 + small)
    w = n_zeros * small / (1 + small) ** 2
    px = wx = wxx = 0.0
    # One log of a product stands for a log of each factor.
    product = 1.0
    for value in x:
        eta = a + b * value
        small = math.exp(-abs(eta))
        inverse = 1 / (1 + small)
        log_sum += max(eta, 0.0)
        product *= 1 + small
        if product > _LARGEST_PRODUCT:
            log_sum += math.log(product)
            product = 1.0
        fitted = inverse * (1.0 if eta > 0 else small)
        weight = small * inverse * inverse
        p += fitted
        px += fitted * value
        w += weight
        wx += weight * value
        wxx += weight * value * value
    return log_sum + math.log(product), p, px, w, wx, wxx
