"""The plain answer: which checks the model passes on these data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from steadycell.analyses.validate.findings import Findings

# How far counting noise and truncation may take the correlation below what is attainable.
_CORRELATION_SLACK = 0.15


class Check(NamedTuple):
    title: str
    metric: str
    scale: float
    low: float
    high: float
    if_failed: str


_MISSED_STRUCTURE = (
    "The model misses some structure of these cells, such as more cell types than its ten "
    "components carry. Analyse a subset of related cell types."
)
_OTHER_SPREAD = "Synthetic counts are spread otherwise than real ones. Check the cell filters."
_MIXING = (
    Check("Synthetic cells mix with real ones in the UMAP", "mlisi", 0, 1.7, 2, _MISSED_STRUCTURE),
    Check("They mix in 20 principal components", "mlisi_pcs", 0, 1.5, 2, _MISSED_STRUCTURE),
)
_OTHERS = (
    Check("Gene means follow the real ones", "gene_mean_correlation", 0, 0.95, 1, _OTHER_SPREAD),
    Check("Gene variances follow them", "gene_variance_correlation", 0, 0.9, 1, _OTHER_SPREAD),
    Check("Library sizes follow them", "library_size_correlation", 0, 0.9, 1, _OTHER_SPREAD),
    Check("Genes detected per cell follow them", "detection_correlation", 0, 0.7, 1, _OTHER_SPREAD),
    Check(
        "Cells resemble each other as real ones do",
        *("cell_correlation_correlation", 0, 0.5, 1, _MISSED_STRUCTURE),
    ),
    Check(
        "Genes vary as much as in the bulk",
        *("bulk_sd_ratio", 1, 0.67, 1.5),
        "With few cells or counts, counting noise exceeds the bulk's variation. Results then say "
        "more about sequencing depth than about another donor.",
    ),
)


def judge(found: Findings, donor_scale: float) -> pd.DataFrame:
    """A row for each check that has been measured."""
    checks = [*_MIXING, *_OTHERS]
    needed = found.value("steadycell", 1, "correlation_attainable") - _CORRELATION_SLACK
    if needed > 0:
        advice = "The bulk's most variable genes have too few counts in these cells to show it."
        title = "Genes vary together as in the bulk"
        checks.append(Check(title, "correlation_of_correlations", 1, needed, 1, advice))
    advice = (
        "This bulk varies more, or less, than these donors. Use the matching λ or a closer bulk."
    )
    title = "Samples vary as much as the held-out donors"
    checks.append(Check(title, "theta", donor_scale, 0.5, 2, advice))
    rows = []
    for title, metric, scale, low, high, if_failed in checks:
        if not np.isnan(value := found.value("steadycell", scale, metric)):
            passed = low <= value <= high + 1e-9
            wanted = f"{low:.2g} to {high:.2g}" if low < 1 < high else f"at least {low:.2g}"
            rows.append((title, metric, scale, value, wanted, passed, "" if passed else if_failed))
    columns = ["check", "metric", "scale", "value", "needed", "passed", "meaning"]
    return pd.DataFrame(rows, columns=columns).astype(
        {"scale": float, "value": float, "passed": bool}
    )


def verdict_of(checks: pd.DataFrame) -> str:
    """It does not fit when its cells do not mix with real ones, or most checks fail."""
    failed = checks.loc[~checks["passed"], "metric"]
    if failed.isin([check.metric for check in _MIXING]).any() or 2 * len(failed) > len(checks):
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
