"""A test on real biological replicates: each sample's cells summed, then a moderated t-test.

It follows limma-trend (Smyth 2004; Law et al. 2014) on log2 counts per million.
"""

from collections.abc import Iterable

import numpy as np
from numpy.polynomial import Polynomial
from scipy import sparse, special

from steadycell.differential.p_values import log_benjamini_hochberg, log_student
from steadycell.differential.sides import Sides
from steadycell.records import record
from steadycell.sample import Sample

FEWEST_REPLICATES = 3
FEWEST_CELLS = 10
_LEAST_COUNT = 10
_FEWEST_GENES = 10
_PRIOR_COUNT = 2


@record
class PseudoBulk:
    """One comparison. A gene with too few counts to be tested has NaN."""

    log2_fold_change: np.ndarray
    p_adjusted: np.ndarray
    n_samples: tuple[int, int]
    paired: bool


def pseudo_bulk_tests(
    blocks: Iterable[Sample], sides: Sides, samples: np.ndarray
) -> list[PseudoBulk | None]:
    """A test for each comparison with three or more samples a side. `samples` codes the cells."""
    n_samples, n_cells = samples.max() + 1, len(samples)
    if n_samples < FEWEST_REPLICATES:
        return [None] * sides.n_compared
    pools = sides.codes.astype(int) * n_samples + samples
    n_pools = (sides.n_compared + 1) * n_samples
    membership = sparse.csc_array(
        (np.ones(n_cells), (pools, np.arange(n_cells))), (n_pools, n_cells)
    )
    sums = sparse.hstack([membership @ block.counts for block in blocks], format="csr")
    sizes = np.bincount(pools, minlength=n_pools).reshape(-1, n_samples)

    def of_code(code: int) -> np.ndarray:
        return sums[code * n_samples : (code + 1) * n_samples].toarray()

    everything = sum(of_code(code) for code in range(len(sizes)))
    tests = []
    for code in range(sides.n_compared):
        in_a, in_b = sizes[code] >= FEWEST_CELLS, sizes.sum(axis=0) - sizes[code] >= FEWEST_CELLS
        paired = bool((in_a & in_b).sum() >= FEWEST_REPLICATES)
        if paired:
            in_a = in_b = in_a & in_b
        counts = of_code(code)
        enough = min(in_a.sum(), in_b.sum()) >= FEWEST_REPLICATES
        tests.append(
            moderated_t(counts[in_a], (everything - counts)[in_b], paired) if enough else None
        )
    return tests


def moderated_t(counts_a: np.ndarray, counts_b: np.ndarray, paired: bool) -> PseudoBulk | None:
    """Compare two sets of samples × genes. Paired ones have their samples in the same order."""
    counts, n_a, n_b = np.vstack([counts_a, counts_b]), len(counts_a), len(counts_b)
    totals = np.maximum(counts.sum(axis=1), 1)
    # The side with fewer cells decides what can be seen: its zeros must not pass for a change.
    smaller = min(np.median(totals[:n_a]), np.median(totals[n_a:]))
    tested = (counts / totals[:, None] * smaller >= _LEAST_COUNT).sum(axis=0) >= min(n_a, n_b)
    if tested.sum() < _FEWEST_GENES:
        return None
    logs = np.log2(counts[:, tested] / totals[:, None] + _PRIOR_COUNT / smaller)
    # Median-of-ratios normalisation, so that a few dominant genes do not move all the others.
    logs -= np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)
    a, b = logs[:n_a], logs[n_a:]
    if paired:
        # Within a donor the ratios are tighter, and changed genes pull less on their median.
        a = a - np.median(a - b, axis=1, keepdims=True)
        df, variance, weight = n_a - 1, (a - b).var(axis=0, ddof=1), 1 / n_a
    else:
        df, weight = n_a + n_b - 2, 1 / n_a + 1 / n_b
        variance = (n_a * a.var(axis=0) + n_b * b.var(axis=0)) / df
    variance, df_total = _moderate(variance, df, logs.mean(axis=0))
    change = a.mean(axis=0) - b.mean(axis=0)
    log_p = log_student(change / np.sqrt(variance * weight), np.array(df_total))
    changes, adjusted = np.full((2, len(tested)), np.nan)
    changes[tested], adjusted[tested] = change, np.exp(log_benjamini_hochberg(log_p))
    return PseudoBulk(changes, adjusted, (n_a, n_b), paired)


def _moderate(variance: np.ndarray, df: int, means: np.ndarray) -> tuple[np.ndarray, float]:
    """Posterior variances and their degrees of freedom, by the moments of the log variances."""
    logs = np.log(np.maximum(variance, 1e-8)) - special.digamma(df / 2) + np.log(df / 2)
    trend = Polynomial.fit(means, logs, min(3, len(np.unique(means)) - 1))(means)
    excess = ((logs - trend) ** 2).sum() / (len(logs) - 4) - special.polygamma(1, df / 2)
    candidates = np.geomspace(0.1, df * len(logs), 500)
    prior_df = np.interp(-excess, -special.polygamma(1, candidates / 2), candidates)
    prior = np.exp(trend + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    return (prior_df * prior + df * variance) / (prior_df + df), float(prior_df + df)
