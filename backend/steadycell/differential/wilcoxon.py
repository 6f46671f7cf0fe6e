"""The Wilcoxon rank-sum test, with one sort of a gene's non-zero values for all comparisons."""

from itertools import pairwise

import numpy as np
from numba import njit

from steadycell.differential.p_values import log_chi_square_1
from steadycell.differential.sides import Block

_CODE_BITS = np.uint64(0xFF)


def wilcoxon(block: Block) -> np.ndarray:
    """Log p-values by the normal approximation, with corrections for ties and continuity."""
    counts, sides = block.sample.counts, block.sides
    # Positive floats sort as their bits do. The last 8 bits carry the cell's group, and the 44
    # left of the mantissa still tell apart any two shares whose count × total is below 10^13.
    keys = block.shares.view(np.uint64) & ~_CODE_BITS
    keys |= sides.codes.take(counts.indices)
    # NumPy's sort uses SIMD instructions, and is several times faster than numba's.
    for start, stop in pairwise(counts.indptr.tolist()):
        keys[start:stop].sort()
    n = len(sides.codes)
    rank_sums, ties = _rank_sums(keys, counts.indptr, n, sides.n_compared + 1)

    n_group, n_others = sides.total()
    n_zeros = n - np.diff(counts.indptr).astype(float)
    rank_sum = rank_sums.T[:-1] + (n_group - block.n_detected[0]) * (n_zeros + 1) / 2
    distance = np.maximum(np.abs(rank_sum - n_group * (n + 1) / 2) - 0.5, 0)
    variance = n_group * n_others / 12 * (n + 1 - (ties + n_zeros**3 - n_zeros) / (n * (n - 1)))
    squared = np.divide(distance**2, variance, out=np.zeros_like(distance), where=variance > 0)
    return log_chi_square_1(squared)


@njit(cache=True, nogil=True)
def _rank_sums(
    keys: np.ndarray, starts: np.ndarray, n_cells: int, n_codes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's sum of ranks over the non-zero values, and Σ (t³ − t) over their ties."""
    sums = np.zeros((len(starts) - 1, n_codes))
    ties = np.zeros(len(sums))
    for gene in range(len(sums)):
        row, values = sums[gene], keys[starts[gene] : starts[gene + 1]]
        first = 0
        while first < len(values):
            stop = first + 1
            while stop < len(values) and (values[stop] ^ values[first]) <= _CODE_BITS:
                stop += 1
            rank = n_cells - len(values) + (first + stop + 1) / 2
            for entry in range(first, stop):
                row[values[entry] & _CODE_BITS] += rank
            tied = float(stop - first)
            ties[gene] += tied * (tied * tied - 1)
            first = stop
    return sums, ties
