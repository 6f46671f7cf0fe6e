"""Between normal scores and negative-binomial counts: the inner loops of the copula and the draw.

They share one file because numba's cache does not notice an edit to a kernel in another. The
elementary functions are written as float32 polynomials, good to about 1e-6, since calls to libm
would keep the loops from being vectorised.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy.polynomial import chebyshev
from scipy import special

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nnan"},
}
_kernel = numba.njit(**_OPTIONS)
_inline = numba.njit(forceinline=True, **_OPTIONS)

# Under 3e-11 of a negative binomial lies further below its mean than this many deviations.
_LOWER_DEVIATIONS = 7
_MOST_STEPS = 60
_FAR_TAIL = f32(5e-4)


def _polynomial(function: Callable[..., Any], n_terms: int = 12) -> np.ndarray:
    """Coefficients, lowest first, that approximate `function` between -1 and 1."""
    terms = chebyshev.cheb2poly(chebyshev.chebinterpolate(function, n_terms - 1))
    # NumPy drops trailing zeros, and the kernels do not check bounds.
    return np.pad(terms, (0, n_terms - len(terms))).astype(f32)


def _quantile_gap(x: np.ndarray) -> np.ndarray:
    """t less the upper normal quantile of exp(-t² / 2), where 1 / t = (x + 1.4) / 2.8."""
    t = 2.8 / (x + 1.4)
    return t + special.ndtri(np.exp(-(t**2) / 2))


def _scaled_tail(x: np.ndarray) -> np.ndarray:
    """The normal tail beyond z over exp(-z² / 2), where 1 / (z + 3) = (x + 2) / 9."""
    return special.erfcx((9 / (x + 2) - 3) / math.sqrt(2)) / 2


_POWER_OF_TWO = _polynomial(lambda x: 2 ** (x / 2), 8)
_QUANTILE_GAP = _polynomial(_quantile_gap)
_SCALED_TAIL = _polynomial(_scaled_tail)


@_inline
def _cubic(terms: np.ndarray, first: int, x: f32) -> f32:
    return terms[first] + x * (terms[first + 1] + x * (terms[first + 2] + x * terms[first + 3]))


@_inline
def _evaluate(terms: np.ndarray, x: f32) -> f32:
    """Written out, because an inner loop would keep the outer one from being vectorised."""
    fourth = (x * x) * (x * x)
    return _cubic(terms, 0, x) + fourth * (_cubic(terms, 4, x) + fourth * _cubic(terms, 8, x))


@_inline
def _exp(x: f32) -> f32:
    octaves = min(max(x, f32(-60)), f32(18)) * f32(1 / math.log(2))
    whole = np.floor(octaves + f32(0.5))
    scale = np.int32(np.int32(whole + f32(127)) << 23).view(f32)
    rest = f32(2) * (octaves - whole)
    fourth = (rest * rest) * (rest * rest)
    return scale * (_cubic(_POWER_OF_TWO, 0, rest) + fourth * _cubic(_POWER_OF_TWO, 4, rest))


@_inline
def _small_log1p(x: f32) -> f32:
    ratio = x / (x + f32(2))
    square = ratio * ratio
    return ratio * (f32(2) + square * (f32(2 / 3) + square * (f32(2 / 5) + square * f32(2 / 7))))


@_inline
def _log(x: f32) -> f32:
    bits = f32(x).view(np.int32)
    octaves = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # The constant is the bits of √½.
    rest = np.int32(bits - (octaves << 23)).view(f32)
    return f32(octaves) * f32(math.log(2)) + _small_log1p(rest - f32(1))


@_inline
def _log1p(x: f32) -> f32:
    return _small_log1p(x) if x < f32(0.4) else _log(f32(1) + x)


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
def _fill_small_counts(
    drawn: np.ndarray, tails: np.ndarray, log_means: np.ndarray, theta: f32
) -> None:
    """Walk all cells up their distributions together, while enough of them still move.

    Those that are left, and the far tails that float32 cannot resolve, are marked -1.
    """
    n_cells = len(drawn)
    odds, masses, missing = np.empty(n_cells, f32), np.empty(n_cells, f32), np.empty(n_cells, f32)
    for cell in range(n_cells):
        mean = _exp(log_means[cell])
        log_mass = -theta * _log1p(mean / theta)
        far = (tails[cell] < _FAR_TAIL) | (log_mass < f32(-20))
        odds[cell] = mean / (mean + theta)
        masses[cell] = _exp(log_mass)
        missing[cell] = f32(0) if far else f32(1) - tails[cell] - masses[cell]
        drawn[cell] = -1 if far else 0
    for count in range(_MOST_STEPS):
        growth, moving = (theta + f32(count)) / f32(count + 1), np.int32(0)
        for cell in range(n_cells):
            drawn[cell] += missing[cell] > 0
            masses[cell] = max(masses[cell] * odds[cell] * growth, f32(1e-20))
            missing[cell] -= masses[cell]
            moving = np.int32(moving + (missing[cell] > 0))
        if moving * 100 < n_cells:
            break
    for cell in range(n_cells):
        drawn[cell] = -1 if missing[cell] > 0 else drawn[cell]


@_kernel
def _invert(tail: float, mean: float, theta: float) -> int:
    """The smallest count with no more than `tail` above it."""
    count, mass = _lowest_count(mean, theta)
    missing, odds = 1 - tail - mass, mean / (mean + theta)
    # The second test ends a walk that rounding has left just short of its target.
    while missing > 0 and (mass > 1e-17 or count < mean):
        mass *= odds * (theta + count) / (count + 1)
        missing -= mass
        count += 1
    return count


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
    tails, drawn = np.empty(n_cells, f32), np.empty(n_cells, np.int32)
    written = np.uint64(0)
    n_correlated = 0
    for gene in range(len(log_means)):
        key, first = gene_keys[gene], written
        if own_sd[gene] < 1:
            _fill_correlated_tails(tails, cell_keys, key, shared[n_correlated], own_sd[gene])
            n_correlated += 1
        else:
            _fill_tails(tails, cell_keys, key)
        _fill_small_counts(drawn, tails, log_means[gene], f32(theta[gene]))
        for cell in range(n_cells):
            count = drawn[cell]
            if count < 0:
                mean = np.float64(_exp(log_means[gene, cell]))
                count = drawn[cell] = _invert(np.float64(tails[cell]), mean, theta[gene])
            # Writing every cell and advancing only past non-zeros avoids a mispredicted branch.
            rows[written], counts[written] = cell, count
            written += np.uint64(count > 0)
        for cell in range(n_cells):
            totals[cell] += drawn[cell]
        gene_sizes[gene] = written - first
    return int(written)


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
