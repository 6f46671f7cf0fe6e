"""From one test's results on many synthetic samples to intervals, support, verdicts and ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

FEWEST_SAMPLES = 40
VERDICTS = ("stable", "sensitive", "undecided", "not significant")
REASONS = (
    "off in some donors and on in others",
    "changes direction between samples",
    "not significant in some samples",
    "long interval",
    "could be due to sequencing depth or too few counts",
)
_LOG_10 = np.log(10)


@dataclass(frozen=True)
class Thresholds:
    alpha: float = 0.05
    max_p: float = 0.05
    min_fold_change: float = 0.0
    max_interval: float = 0.05
    min_support: float = 0.95

    def passed(self, log_p_adjusted: np.ndarray, log2_fold_change: np.ndarray) -> np.ndarray:
        large = np.abs(log2_fold_change) >= self.min_fold_change
        return (log_p_adjusted < np.log(self.max_p)) & large


@dataclass(frozen=True)
class Outcomes:
    """One test of one comparison, with p-values as natural logs.

    The real sample has a value for each gene, and the synthetic ones are genes × samples.
    `log_p_by_counts` is the real sample's adjusted p-value in the negative binomial test.
    """

    log_p: np.ndarray
    log_p_adjusted: np.ndarray
    log2_fold_change: np.ndarray
    log_p_by_counts: np.ndarray
    synthetic_log_p_adjusted: np.ndarray
    synthetic_log2_fold_change: np.ndarray


def judge(outcomes: Outcomes, on_off: np.ndarray, thresholds: Thresholds) -> pd.DataFrame:
    """A row for each gene. Those marked `on_off` cannot be stable.

    Nor can those that a test of the counts does not confirm. Synthetic cells keep the real ones'
    depth and a small group's zeros, so a test that these mislead is misled in every sample.

    `de_rank` goes by p-value, then by the larger absolute fold change, then by the genes' order.
    `stability_rank` puts the significant genes first, by interval length and then by `de_rank`.
    """
    log_p, change = outcomes.synthetic_log_p_adjusted, outcomes.synthetic_log2_fold_change
    n_samples = log_p.shape[1]
    levels = thresholds.alpha / 2, 1 - thresholds.alpha / 2
    log_low, log_high, log_length = _log_interval(log_p, levels)
    change_low, change_high = (
        below + share * (above - below) for below, above, share in _around(change, levels)
    )

    significant = thresholds.passed(outcomes.log_p_adjusted, outcomes.log2_fold_change)
    passed = thresholds.passed(log_p, change)
    same_sign = (change > 0) == (outcomes.log2_fold_change > 0)[:, None]
    n_supporting = (passed & same_sign).sum(axis=1)
    support = n_supporting / n_samples
    support_low, support_high = wilson_interval(n_supporting, n_samples)
    by_interval = significant & (log_length < np.log(thresholds.max_interval))

    decided = n_samples >= FEWEST_SAMPLES
    supported = support >= thresholds.min_support
    eligible = ~on_off & (outcomes.log_p_by_counts < np.log(thresholds.max_p))
    stable = by_interval & supported & eligible
    verdict = np.select([~significant, np.full_like(stable, not decided), stable], [3, 2, 0], 1)
    flips = (passed & ~same_sign).mean(axis=1) > levels[0]
    misses = ~supported | (log_high >= np.log(thresholds.max_p))
    reason = np.select([verdict != 1, on_off, flips, misses, ~by_interval], [-1, 0, 1, 2, 3], 4)
    straddles = (support_low < thresholds.min_support) & (thresholds.min_support <= support_high)

    de_rank = _ranks(outcomes.log_p, -np.abs(outcomes.log2_fold_change))
    return pd.DataFrame(
        {
            "log2_fold_change": outcomes.log2_fold_change,
            "p_value": np.exp(outcomes.log_p),
            "p_adjusted": np.exp(outcomes.log_p_adjusted),
            "interval_low": np.exp(log_low),
            "interval_high": np.exp(log_high),
            "interval_length": np.exp(log_length),
            "support": support,
            "stable_by_interval": by_interval,
            "verdict": pd.Categorical.from_codes(verdict, VERDICTS),
            "reason": pd.Categorical.from_codes(reason, REASONS),
            "de_rank": de_rank,
            "stability_rank": _ranks(~significant, log_length, de_rank),
            "fold_change_low": change_low,
            "fold_change_high": change_high,
            "support_low": support_low,
            "support_high": support_high,
            "on_edge": decided & significant & straddles & eligible,
            "log10_p_adjusted": outcomes.log_p_adjusted / _LOG_10,
            "log10_interval_low": log_low / _LOG_10,
            "log10_interval_high": log_high / _LOG_10,
        }
    )


def wilson_interval(successes: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a binomial share."""
    z = special.ndtri(0.975)
    centre = successes + z**2 / 2
    half = z * np.sqrt(successes * (n - successes) / n + z**2 / 4)
    low, high = (centre - half) / (n + z**2), (centre + half) / (n + z**2)
    return np.where(successes > 0, low, 0), np.where(successes < n, high, 1)


def _around(
    values: np.ndarray, levels: tuple[float, float]
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """For each quantile of each row (R's default kind): its neighbours, and its place between."""
    ordered, last = np.sort(values, axis=1), values.shape[1] - 1
    return [
        (
            ordered[:, int(level * last)].astype(float),
            ordered[:, min(int(level * last) + 1, last)].astype(float),
            level * last % 1,
        )
        for level in levels
    ]


def _log_interval(log_p: np.ndarray, levels: tuple[float, float]) -> tuple[np.ndarray, ...]:
    """The logs of the ends of the quantile interval of p (Eq. 14), and of its length L."""
    with np.errstate(divide="ignore"):
        low, high = (
            above + np.log(share + (1 - share) * np.exp(below - above)) if share else below
            for below, above, share in _around(log_p, levels)
        )
        low = np.minimum(low, high)
        return low, high, high + np.log(-np.expm1(low - high))


def _ranks(*keys: np.ndarray) -> np.ndarray:
    """From 1, by the first key, with later ones and finally the position breaking ties."""
    ranks = np.empty(len(keys[0]), np.int64)
    ranks[np.lexsort(keys[::-1])] = np.arange(1, len(ranks) + 1)
    return ranks
