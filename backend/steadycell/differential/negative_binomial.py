"""The negative binomial likelihood-ratio test, with a depth offset and θ fitted in each model.

With y a count, t its cell's total and m the rate on the cell's side, the log-likelihood is

    Σ [log Γ(y + θ) − log Γ(θ) − y log θ]  +  Σ y log m  −  Σ (y + θ) log(1 + m t / θ)

up to a constant. The first sum needs only a histogram of the counts. The last is of a smooth
function of log t, so its Chebyshev interpolant turns the cells into a few dozen weighted depths.
After one pass over a gene's counts, its fits cost the same for any number of cells.
"""

import math

import numpy as np
from numba import njit
from numpy.polynomial import chebyshev

from steadycell.differential.p_values import log_chi_square_1
from steadycell.differential.sides import Block

_LOG_THETA_RANGE = math.log(1e-4), math.log(1e6)
_LOG_INTERPOLATION_ERROR = math.log(1e-12)
_HISTOGRAM_LENGTH = 128
_MAX_STEPS = 60


def negative_binomial(block: Block) -> np.ndarray:
    counts, sides = block.sample.counts, block.sides
    depths, weights = _interpolate_depths(block.sample.totals)
    cell_weights = np.zeros((sides.n_compared + 1, len(depths)))
    np.add.at(cell_weights, sides.codes, weights)
    gains = _gains(
        counts.data, counts.indices, counts.indptr, sides.codes, depths, weights, cell_weights
    )
    return log_chi_square_1(2 * gains)


def _interpolate_depths(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Depths d and weights w, cells × depths, with f(total) = Σ w f(d) for each f used here."""
    logs = np.log(np.maximum(totals, 1))
    centre, radius = (logs.max() + logs.min()) / 2, max(np.ptp(logs) / 2, 1e-3)
    # log(1 + e^u) is analytic within π of the real line, which sets the rate of convergence.
    n_depths = math.ceil(-_LOG_INTERPOLATION_ERROR / math.asinh(math.pi / radius)) + 2
    nodes = chebyshev.chebpts1(n_depths)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, n_depths - 1))
    weights = chebyshev.chebvander((logs - centre) / radius, n_depths - 1) @ to_coefficients
    return np.exp(centre + radius * nodes), weights


@njit(cache=True, nogil=True)
def _gains(
    counts: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    depths: np.ndarray,
    weights: np.ndarray,
    cell_weights: np.ndarray,
) -> np.ndarray:
    """How much likelier each gene is with a rate for each side than with one for all cells."""
    n_codes, n_depths = cell_weights.shape
    gains = np.zeros((n_codes - 1, len(starts) - 1))
    # Weights of the cells and of their counts at each depth: by code, pooled, and by side.
    by_code = np.zeros((n_codes, 2, n_depths))
    pooled, sides = np.zeros((1, 2, n_depths)), np.zeros((2, 2, n_depths))
    for gene in range(len(starts) - 1):
        y = counts[starts[gene] : starts[gene + 1]]
        if len(y) == 0:
            continue
        for code in range(n_codes):
            for node in range(n_depths):
                by_code[code, 0, node], by_code[code, 1, node] = cell_weights[code, node], 0.0
        for entry in range(len(y)):
            cell = cells[starts[gene] + entry]
            row, cell_row, count = by_code[codes[cell], 1], weights[cell], float(y[entry])
            for node in range(n_depths):
                row[node] += count * cell_row[node]
        for kind, node in np.ndindex(2, n_depths):
            pooled[0, kind, node] = by_code[:, kind, node].sum()
        n_above, large = _histogram(y)
        null, log_theta = _maximise(pooled, depths, n_above, large, 0.0)
        for code in range(n_codes - 1):
            for kind, node in np.ndindex(2, n_depths):
                sides[0, kind, node] = by_code[code, kind, node]
                sides[1, kind, node] = pooled[0, kind, node] - by_code[code, kind, node]
            start = min(log_theta, 3.0)
            gains[code, gene] = _maximise(sides, depths, n_above, large, start)[0] - null
    return gains


@njit(cache=True, nogil=True)
def _histogram(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of counts above 0, 1, 2, ..., and the counts too large for that to cover."""
    n_above, large, n_large = np.zeros(min(y.max(), _HISTOGRAM_LENGTH)), np.empty(len(y)), 0
    for count in y:
        n_above[min(count, _HISTOGRAM_LENGTH) - 1] += 1
        if count > _HISTOGRAM_LENGTH:
            large[n_large] = count
            n_large += 1
    for k in range(len(n_above) - 2, -1, -1):
        n_above[k] += n_above[k + 1]
    return n_above, large[:n_large]


@njit(cache=True, nogil=True, error_model="numpy")
def _maximise(
    sides: np.ndarray, depths: np.ndarray, n_above: np.ndarray, large: np.ndarray, start: float
) -> tuple[float, float]:
    """The largest log-likelihood and its log θ, by Newton's method within a shrinking bracket."""
    low, high = _LOG_THETA_RANGE
    log_rates = np.full(len(sides), np.nan)
    # Many genes are no more variable than Poisson, and end at the first step.
    log_theta, likelihood = high, 0.0
    for step in range(_MAX_STEPS):
        theta = math.exp(log_theta)
        likelihood, slope, curvature = _gamma_terms(n_above, large, theta)
        for side in range(len(sides)):
            terms = _side_terms(sides[side, 0], sides[side, 1], depths, theta, log_rates[side])
            likelihood += terms[0]
            slope += terms[1]
            curvature += terms[2]
            log_rates[side] = terms[3]
        if slope > 0:
            low = log_theta
        else:
            high = log_theta
        if high - low < 1e-7 or (step > 0 and slope * slope < -1e-9 * curvature):
            break
        move = -slope / curvature if curvature < 0 else math.copysign(2.0, slope)
        log_theta = start if step == 0 else log_theta + max(min(move, 2.0), -2.0)
        if not low < log_theta < high:
            log_theta = (low + high) / 2
    return likelihood, log_theta


@njit(cache=True, nogil=True, error_model="numpy")
def _gamma_terms(n_above: np.ndarray, large: np.ndarray, theta: float) -> tuple[float, ...]:
    """The likelihood's first sum, with its first two derivatives in log θ."""
    value = slope = curvature = 0.0
    for k in range(1, len(n_above)):
        ratio = k / (theta + k)
        value += n_above[k] * math.log1p(k / theta)
        slope -= n_above[k] * ratio
        curvature += n_above[k] * ratio * (1 - ratio)
    # Stirling's series carries the sum on from the histogram's end u to a large count's v.
    u = theta + _HISTOGRAM_LENGTH
    log_start = math.log1p(_HISTOGRAM_LENGTH / theta)
    for count in large:
        v, excess = theta + count, count - _HISTOGRAM_LENGTH
        log_ratio, gap = math.log1p(excess / u), excess / (u * v)
        value += (v - 0.5) * log_ratio + excess * (log_start - 1) - gap / 12
        digammas = theta * (log_ratio + gap / 2 + gap * (1 / u + 1 / v) / 12)
        slope += digammas - excess
        curvature += digammas - theta * theta * gap * (1 + (1 / u + 1 / v) / 2)
    return value, slope, curvature


@njit(cache=True, nogil=True, error_model="numpy")
def _side_terms(
    cells: np.ndarray, counts: np.ndarray, depths: np.ndarray, theta: float, log_rate: float
) -> tuple[float, ...]:
    """One side's share of the profile likelihood, its derivatives in log θ, and the log rate."""
    total = depth = 0.0
    for node in range(len(depths)):
        total += counts[node]
        depth += cells[node] * depths[node]
    if total < 0.5:
        return 0.0, 0.0, 0.0, log_rate
    if math.isnan(log_rate):
        log_rate = math.log(total / depth)
    scale = fitted = information = 0.0
    for _ in range(_MAX_STEPS):
        scale, fitted, information = math.exp(log_rate) / theta, 0.0, 0.0
        for node in range(len(depths)):
            odds = scale * depths[node]
            inverse = 1 / (1 + odds)
            term = (counts[node] + theta * cells[node]) * odds * inverse
            fitted += term
            information += term * inverse
        move = (total - fitted) / information
        if abs(move) < 1e-9:
            break
        log_rate += max(min(move, 1.0), -1.0)
    value, logs, shares = total * log_rate, 0.0, 0.0
    for node in range(len(depths)):
        odds = scale * depths[node]
        log = math.log1p(odds)
        value -= counts[node] * log
        logs += theta * cells[node] * log
        shares += theta * cells[node] * odds / (1 + odds)
    # The best rate moves with θ, which adds the last term to each derivative.
    drift = 1 - shares / information
    slope = fitted - logs + (total - fitted) * drift
    curvature = 2 * shares - information - logs + information * drift**2
    return value - logs, slope, curvature, log_rate
