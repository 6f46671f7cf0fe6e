"""The chance that a gene is significant again, in the same direction, in another donor.

A gene's score (its p-value as a signed normal deviate) in any one donor is the score that donors
have on average, plus noise. The synthetic samples give most of that noise, and the spread of all
scores gives the prior that corrects the winner's curse. No constant is fitted to real donors.
"""

from collections.abc import Iterable

import numpy as np
from scipy import special

from steadycell.differential.sides import Sides
from steadycell.differential.verdicts import Outcomes, Thresholds
from steadycell.sample import Sample

_GENES_A_PRIOR = 200
_ITERATIONS = 100
_FEWEST_COUNTS = 20


def scores(log_p: np.ndarray, log2_fold_change: np.ndarray) -> np.ndarray:
    return -special.ndtri_exp(log_p - np.log(2)) * np.sign(log2_fold_change)


def specific_spread(blocks: Iterable[Sample], sides: Sides, own_sd: np.ndarray) -> np.ndarray:
    """Comparison × gene: the sd between donors of a log2 fold change, from one-sided shifts.

    A synthetic sample gives both sides one shift, which cancels; real donors do not. The part of
    a shift that is the gene's own (`own_sd`) is taken to be as alike on the two sides as their
    expression profiles are.
    """
    parts = [sides.gene_totals(block, block.counts.data + 0.0) for block in blocks]
    totals = np.concatenate(parts, axis=-1)
    unlike = np.array([_unlikeness(pair) for pair in totals.swapaxes(0, 1)])
    return np.sqrt(2 * unlike)[:, None] * own_sd / np.log(2)


def replication_probability(
    outcomes: Outcomes,
    synthetic_scores: np.ndarray,
    specific_sd: np.ndarray,
    detected: np.ndarray,
    thresholds: Thresholds,
) -> np.ndarray:
    """For every gene, significant or not. `synthetic_scores` is genes × samples."""
    change, real = outcomes.log2_fold_change, scores(outcomes.log_p, outcomes.log2_fold_change)
    # Two estimates of this donor's expected score; the model's also knows each cell's depth.
    observed = (real + synthetic_scores.mean(axis=1, dtype=np.float64)) / 2
    variance = _variance(real, synthetic_scores)
    change_variance = _variance(change, outcomes.synthetic_log2_fold_change)
    # A fold change moves a score as sampling noise moves both, and that noise is at most 1.
    variance += np.minimum(variance, 1) * specific_sd**2 / change_variance

    weights, prior_variances = _posterior_weights(observed, variance, detected)
    shrinkage = prior_variances / (prior_variances + variance[:, None])
    expected = shrinkage * (observed * np.sign(change))[:, None]
    needed = _needed_score(outcomes, real, thresholds)[:, None]
    chances = special.ndtr((expected - needed) / np.sqrt(variance[:, None] * (1 + shrinkage)))
    return (weights * chances).sum(axis=1).clip(0, 1)


def _unlikeness(totals: np.ndarray) -> float:
    """One minus the correlation of two log profiles, corrected for counting noise."""
    totals = totals[:, totals.sum(axis=0) >= _FEWEST_COUNTS] + 1
    if totals.shape[1] < 2:
        return 0.0
    logs, noise = np.log(totals), (1 / totals).mean(axis=1).sum()
    apart, spread = np.var(logs[0] - logs[1]) - noise, logs.var(axis=1).sum() - noise
    return float(np.clip(apart / spread, 0, 1)) if spread > 0 else 0.0


def _variance(real: np.ndarray, synthetic: np.ndarray) -> np.ndarray:
    """The real sample counts as one more, so that a single synthetic sample gives an answer."""
    return np.column_stack([real, synthetic]).var(axis=1, ddof=1) + 1e-6


def _posterior_weights(
    observed: np.ndarray, variance: np.ndarray, detected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Genes × components, and each component's variance, for a prior that mixes centred normals.

    This is adaptive shrinkage (Stephens 2017). Power goes with expression, so genes that are
    detected equally often have a prior of their own.
    """
    largest = np.log2(2 * np.abs(observed).max() + 1)
    prior_variances = np.append(0, 4 ** np.arange(-2, largest, 0.5))
    total = prior_variances + variance[:, None]
    likelihoods = np.exp(-(observed[:, None] ** 2) / (2 * total)) / np.sqrt(total) + 1e-100
    order = np.argsort(detected, kind="stable")
    n_priors = max(len(order) // _GENES_A_PRIOR, 1)
    size = len(order) // n_priors
    firsts = np.linspace(0, len(order) - size, n_priors).astype(int)
    fitted = likelihoods[order[firsts[:, None] + np.arange(size)]]
    # EM is slow to tell no effect from a small one, so no effect starts with half of the weight.
    mixtures = np.ones((n_priors, len(prior_variances)))
    mixtures[:, 0] = len(prior_variances)
    for _ in range(_ITERATIONS):
        mixtures *= ((1 / (fitted @ mixtures[..., None])).mT @ fitted)[:, 0] / size
    likelihoods[order] *= mixtures[np.arange(len(order)) * n_priors // len(order)] + 1e-9
    return likelihoods / likelihoods.sum(axis=1, keepdims=True), prior_variances


def _needed_score(outcomes: Outcomes, real: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """Where Benjamini and Hochberg cut in the real sample, or the fold-change threshold."""
    n_passed = max((outcomes.log_p_adjusted < np.log(thresholds.max_p)).sum(), 1)
    by_p_value = -special.ndtri(thresholds.max_p / 2 * n_passed / len(real))
    per_fold_change = np.abs(real) / np.maximum(np.abs(outcomes.log2_fold_change), 1e-12)
    return np.maximum(by_p_value, thresholds.min_fold_change * per_fold_change)
