"""The plain answer: which checks the model passes on these data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from steadycell.analyses.validate.findings import Findings

_MIXING = ("mlisi", "mlisi_pcs")
_MISSED_STRUCTURE = (
    "The model misses some structure of these cells, such as more cell types than its "
    "components carry. Analyse a subset of related cell types."
)
_OTHER_COUNTS = (
    "Synthetic counts are spread differently from real ones. Check that these are raw UMI counts "
    "of enough cells, and filter out poor cells."
)
_COUNTING_NOISE = (
    "With few cells or counts, counting noise hides the bulk's variation. Results then say more "
    "about sequencing depth than about another donor."
)
_OTHER_DONORS = (
    "This bulk varies more, or less, than these donors. Use the matching λ, or a closer bulk."
)


class Check(NamedTuple):
    title: str
    metric: str
    if_failed: str
    low: float = -np.inf
    high: float = np.inf
    scale: float = 0.0

    @property
    def needed(self) -> str:
        if np.isinf(self.low):
            return f"at most {self.high:g}"
        return f"at least {self.low:g}" if np.isinf(self.high) else f"{self.low:g} to {self.high:g}"


def judge(found: Findings, n_samples: int, donor_scale: float) -> pd.DataFrame:
    """A row for each check that has been measured."""
    rows = []
    for check in _checks(found, n_samples, donor_scale):
        if not np.isnan(value := found.value("steadycell", check.scale, check.metric)):
            passed = check.low <= value <= check.high
            meaning = "" if passed else check.if_failed
            rows.append(
                (check.title, check.metric, check.scale, value, check.needed, passed, meaning)
            )
    columns = ["check", "metric", "scale", "value", "needed", "passed", "meaning"]
    return pd.DataFrame(rows, columns=columns).astype(
        {"scale": float, "value": float, "passed": bool}
    )


def _checks(found: Findings, n_samples: int, donor_scale: float) -> list[Check]:
    # Two limits follow the data: real cells need not reach 2, nor few samples a correlation of 1.
    mlisi = round(min(found.value("real", None, "mlisi") - 0.2, 1.7), 2)
    attainable = found.value("steadycell", 1, "correlation_attainable")
    correlation = round(attainable - 1.5 / np.sqrt(n_samples), 2)
    checks = [
        Check("Synthetic cells mix with real ones in the UMAP", "mlisi", _MISSED_STRUCTURE, mlisi),
        Check("They mix in 20 principal components", "mlisi_pcs", _MISSED_STRUCTURE, 1.5),
        Check("Gene means follow the real ones", "gene_mean_correlation", _OTHER_COUNTS, 0.95),
        Check("Gene variances follow them", "gene_variance_correlation", _OTHER_COUNTS, 0.9),
        Check("Library sizes follow them", "library_size_correlation", _OTHER_COUNTS, 0.9),
        Check("Genes detected per cell follow them", "detection_correlation", _OTHER_COUNTS, 0.7),
        Check("Cells lie as far apart", "cell_distance_ks", _MISSED_STRUCTURE, high=0.3),
        Check("Cells resemble each other as much", "cell_correlation_ks", _OTHER_COUNTS, high=0.2),
        Check("Genes vary as much as in the bulk", "bulk_sd_ratio", _COUNTING_NOISE, 0.67, 1.5, 1),
    ]
    if correlation > 0:
        title, metric = "Genes vary together as in the bulk", "correlation_of_correlations"
        checks.append(Check(title, metric, _COUNTING_NOISE, correlation, scale=1))
    title = "Samples vary as much as the held-out donors"
    return [*checks, Check(title, "theta", _OTHER_DONORS, 0.5, 2, donor_scale)]


def verdict_of(checks: pd.DataFrame) -> str:
    """It does not fit when its cells do not mix with real ones, or most checks fail."""
    failed = checks.loc[~checks["passed"], "metric"]
    if failed.isin(_MIXING).any() or 2 * len(failed) > len(checks):
        return "does not fit"
    return "fits in part" if len(failed) else "fits"


def headline(checks: pd.DataFrame, found: Findings) -> str:
    facts, n_passed = found.facts, checks["passed"].sum()
    if facts["verdict"] == "undecided":
        return "The checks are still running; the verdict comes with the last sample."
    opening = {
        "fits": "The model fits these data",
        "fits in part": "The model fits these data in part",
        "does not fit": "The model does not fit these data",
    }[facts["verdict"]]
    passed = "all" if n_passed == len(checks) else f"{n_passed} of"
    answer = f"{opening}: it passes {passed} {len(checks)} checks."
    if facts["reference_donor"] is None:
        return answer
    theta, matching = checks.set_index("metric").loc["theta"], facts["suggested_scale"]
    return (
        f"{answer} At λ = {theta['scale']:g} its samples carry {theta['value']:.0%} of the "
        f"variation between {facts['n_held_out']} held-out donors"
        + ("." if matching is None else f"; λ = {matching:g} matches them.")
    )
