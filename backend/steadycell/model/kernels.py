"""Between normal scores and negative-binomial counts: the inner loops of the copula and the draw.

They share one file because numba's cache does not notice an edit to a kernel in another. The
elementary functions are written as float32 polynomials, good to about 1e-6, since calls to libm
would keep the loops from being vectorised.
"""

import math
from collections.abc import Callable

import numba
import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy.polynomial import chebyshev
from scipy import special

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract", "nnan"}}
_kernel = numba.njit(**_OPTIONS)
_inline = numba.njit(forceinline=True, **_OPTIONS)

# Under 3e-11 of a negative binomial lies further below its mean than this many deviations.
_LOWER_DEVIATIONS = 7


def _polynomial(function: Callable[[np.ndarray], np.ndarray], degree: int) -> np.ndarray:
    """Coefficients, highest first, that approximate `function` between -1 and 1."""
    return chebyshev.cheb2poly(chebyshev.chebinterpolate(function, degree))[::-1].astype(f32)


def _quantile_gap(x: np.ndarray) -> np.ndarray:
    """t less the upper normal quantile of exp(-t² / 2), where 1 / t = (x + 1.4) / 2.8."""
    t = 2.8 / (x + 1.4)
    return t + special.ndtri(np.exp(-(t**2) / 2))


def _scaled_tail(x: np.ndarray) -> np.ndarray:
    """The normal tail beyond z over exp(-z² / 2), where 1 / (z + 3) = (x + 2) / 9."""
    return special.erfcx((9 / (x + 2) - 3) / math.sqrt(2)) / 2


_POWER_OF_TWO = _polynomial(lambda x: 2 ** (x / 2), 6)
_QUANTILE_GAP = _polynomial(_quantile_gap, 11)
_SCALED_TAIL = _polynomial(_scaled_tail, 8)


@_inline
def _evaluate(coefficients: np.ndarray, x: f32) -> f32:
    value = coefficients[0]
    for power in range(1, len(coefficients)):
        value = value * x + coefficients[power]
    return value


@_inline
def _exp(x: f32) -> f32:
    octaves = min(max(x, f32(-60)), f32(18)) * f32(1 / math.log(2))
    whole = np.floor(octaves + f32(0.5))
    scale = np.int32(np.int32(whole + f32(127)) << 23).view(f32)
    return scale * _evaluate(_POWER_OF_TWO, f32(2) * (octaves - whole))


@_inline
def _log(x: f32) -> f32:
    bits = f32(x).view(np.int32)
    octaves = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # The constant is the bits of √½.
    rest = np.int32(bits - (octaves << 23)).view(f32)
    ratio = (rest - f32(1)) / (rest + f32(1))
    square = ratio * ratio
    atanh = ratio * (f32(1) + square * (f32(1 / 3) + square * (f32(1 / 5) + square * f32(1 / 7))))
    return f32(octaves) * f32(math.log(2)) + f32(2) * atanh


@_inline
def _upper_quantile(tail: f32) -> f32:
    """The z with this much of the normal above it, for tails from 1e-10 to a half."""
    t = np.sqrt(f32(-2) * _log(tail))
    return t - _evaluate(_QUANTILE_GAP, f32(2.8) / t - f32(1.4))


@_inline
def _upper_tail(z: f32) -> f32:
    size = abs(z)
    tail = _exp(f32(-0.5) * z * z) * _evaluate(_SCALED_TAIL, f32(9) / (size + f32(3)) - f32(2))
    return tail if z > 0 else f32(1) - tail


@_inline
def _random_bits(key: u32) -> u32:
    """The finaliser of MurmurHash3. A hash, unlike a stream, gives any cell's draw on its own."""
    bits = u32(u32(key ^ (key >> u32(16))) * u32(0x85EBCA6B))
    bits = u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))
    return u32(bits ^ (bits >> u32(16)))


@_inline
def _uniform(bits: u32) -> f32:
    return (f32(np.int32(bits >> u32(1))) + f32(0.5)) * f32(2.0**-31)


@_inline
def _lowest_count(mean: float, theta: float) -> tuple[int, float]:
    """The lowest count that matters and its probability, which at zero could underflow."""
    log_probability = -theta * math.log(1 + mean / theta)
    if mean < _LOWER_DEVIATIONS**2:
        return 0, math.exp(log_probability)
    count = max(int(mean - _LOWER_DEVIATIONS * math.sqrt(mean + mean * mean / theta)), 0)
    log_probability += count * math.log(mean / (mean + theta))
    log_probability += math.lgamma(count + theta) - math.lgamma(theta) - math.lgamma(count + 1)
    return count, math.exp(log_probability)


@_kernel
def _fill_tails(tails: np.ndarray, cell_keys: np.ndarray, gene_key: u32) -> None:
    for cell in range(len(tails)):
        tails[cell] = _uniform(_random_bits(u32(cell_keys[cell] + gene_key)))


@_kernel
def _fill_correlated_tails(
    tails: np.ndarray, cell_keys: np.ndarray, gene_key: u32, shared: np.ndarray, own_sd: f32
) -> None:
    for cell in range(len(tails)):
        bits = _random_bits(u32(cell_keys[cell] + gene_key))
        own = _upper_quantile(f32(0.5) * _uniform(bits)) * own_sd
        tails[cell] = _upper_tail(shared[cell] + (own if bits & u32(1) else -own))


@_kernel
def draw_counts(
    log_means: np.ndarray,
    theta: np.ndarray,
    shared: np.ndarray,
    own_sd: np.ndarray,
    gene_keys: np.ndarray,
    cell_keys: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    gene_sizes: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Draw genes × cells counts by inverting each margin at a latent normal's upper tail.

    `shared` has a row, the factors' part of the latent normal, for each gene whose `own_sd` is
    under 1. Writes the non-zero `counts`, their `rows` and their number for each gene, adds them
    to `totals`, and returns how many there are.
    """
    n_cells = log_means.shape[1]
    tails, means = np.empty(n_cells, f32), np.empty(n_cells, f32)
    candidates, lowest = np.empty(n_cells + 1, np.uint32), np.empty(n_cells, np.int64)
    masses, odds = np.empty(n_cells), np.empty(n_cells)
    written = n_correlated = 0
    for gene in range(len(log_means)):
        if own_sd[gene] < 1:
            key = gene_keys[gene]
            _fill_correlated_tails(tails, cell_keys, key, shared[n_correlated], own_sd[gene])
            n_correlated += 1
        else:
            _fill_tails(tails, cell_keys, gene_keys[gene])
        log_mean = log_means[gene]
        for cell in range(n_cells):
            means[cell] = _exp(log_mean[cell])

        # A count is above zero with a chance below its mean, which settles most cells.
        found = np.uint64(0)
        for cell in range(n_cells):
            candidates[found] = cell
            found += np.uint64(tails[cell] < means[cell])
        own, first = theta[gene], written
        for place in range(found):
            mean = np.float64(means[candidates[place]])
            lowest[place], masses[place] = _lowest_count(mean, own)
            odds[place] = mean / (mean + own)
        for place in range(found):
            cell, count, mass = candidates[place], lowest[place], masses[place]
            missing = 1.0 - tails[cell] - mass
            # The second test ends a walk that rounding has left just short of its target.
            while missing > 0 and (mass > 1e-17 or count < means[cell]):
                mass *= odds[place] * (own + count) / (count + 1)
                missing -= mass
                count += 1
            rows[written], counts[written] = cell, count
            totals[cell] += count
            written += count > 0
        gene_sizes[gene] = written - first
    return written


@_kernel
def normal_scores(
    counts: np.ndarray, means: np.ndarray, theta: np.ndarray, jitter: np.ndarray
) -> np.ndarray:
    """Randomised quantile residuals, genes × cells: standard normal if the margins are right.

    `jitter`, from 0 to 1, places each count within its own step of the distribution function.
    """
    scores = np.empty(counts.shape, f32)
    for gene in range(len(counts)):
        own, row = theta[gene], scores[gene]
        for cell in range(len(row)):
            mean = np.float64(means[gene, cell])
            count, mass = _lowest_count(mean, own)
            below = 0.0
            while count < counts[gene, cell] and below < 1 - 1e-6:
                below += mass
                mass *= mean / (mean + own) * (own + count) / (count + 1)
                count += 1
            row[cell] = below + mass * jitter[gene, cell]
        for cell in range(len(row)):
            size = _upper_quantile(max(min(row[cell], f32(1) - row[cell]), f32(1e-5)))
            row[cell] = size if row[cell] > f32(0.5) else -size
    return scores
