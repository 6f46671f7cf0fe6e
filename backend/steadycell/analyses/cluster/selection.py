"""Choosing a setting (Eq. 19) and a method (Eq. 20) by their stability."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from steadycell.analyses.cluster.parameters import Parameters
from steadycell.clustering.parameters import METRIC_TITLES
from steadycell.clustering.sweep import Scored, Sweep, known_mean, stacked
from steadycell.clustering.tables import candidate_columns

METRICS = list(METRIC_TITLES)
_CURVE_COLUMNS = ["method", "scale", "metric", "mean", "low", "high", "n_samples"]


def mean_agreement(sweep: Sweep, draws: Sequence[Scored]) -> np.ndarray:
    """Settings × metrics."""
    return known_mean(stacked(draws, "agreement", (len(sweep.labels), len(METRICS))))


def settings_table(sweep: Sweep, parameters: Parameters, donors: Sequence[Scored]) -> pd.DataFrame:
    grid = parameters.grid
    table = pd.DataFrame(grid)
    table.insert(0, "setting", table.index + 1)
    clusters = candidate_columns(sweep, donors)
    table["n_clusters"] = clusters.pop("n_clusters")
    table[METRICS] = mean_agreement(sweep, donors)
    table["score"] = table[METRICS].mean(axis=1)
    table = table.join(clusters)

    # Among equals, the setting that is the least change from the default.
    change = np.abs(np.log(np.divide(grid, parameters.default))).sum(axis=1)
    contenders = table.assign(closeness=-change)[sweep.eligible]
    stable = contenders[contenders["min_cluster_stability"] >= parameters.threshold]
    if stable.empty:
        contenders = stable
    table["recommended"] = table.index.isin(_top(contenders, "score", "n_clusters", "closeness"))
    table["finest_stable"] = table.index.isin(_top(stable, "n_clusters", "score", "closeness"))
    table["default"] = table.index == grid.index(parameters.default)
    table["shown"] = table["recommended"] if len(stable) else table["default"]
    if parameters.show_setting is not None:
        table["shown"] = table["setting"] == parameters.show_setting
    return table


def curves_table(methods: Sequence[str], by_scale: Mapping[float, list[Scored]]) -> pd.DataFrame:
    """The band is the 95% confidence interval of the mean: all of 0 to 1 after one sample."""
    rows = []
    for scale, draws in sorted(by_scale.items()):
        values, n = np.array([draw["methods"].ravel() for draw in draws]), len(draws)
        mean = values.mean(axis=0)
        reach = stdtrit(n - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(n) if n > 1 else 1
        low, high = np.maximum(mean - reach, np.minimum(mean, 0)), np.minimum(mean + reach, 1)
        bands = zip(product(methods, METRICS), mean, low, high, strict=True)
        rows += [(method, scale, metric, *band, n) for (method, metric), *band in bands]
    rows.sort(key=lambda row: methods.index(row[0]))
    numbers = dict.fromkeys(["scale", "mean", "low", "high"], float) | {"n_samples": int}
    return pd.DataFrame(rows, columns=_CURVE_COLUMNS).astype(numbers)


def methods_table(
    methods: Sequence[str], labels: np.ndarray, curves: pd.DataFrame, has_structure: bool
) -> pd.DataFrame:
    """`area` is under the mean of the four curves, over the range of λ, so that it is at most 1."""
    areas = []
    for method in methods:
        curve = curves[curves["method"] == method].groupby("scale")["mean"].mean()
        scales = curve.index.to_numpy()
        areas.append(
            np.trapezoid(curve, scales) / np.ptp(scales) if len(curve) > 1 else curve.mean()
        )
    n_clusters = labels.max(axis=1).astype(np.int64) + 1
    table = pd.DataFrame({"method": methods, "n_clusters": n_clusters, "area": areas})
    contenders = table[(n_clusters > 1) & table["area"].notna() & has_structure]
    return table.assign(recommended=table.index.isin(_top(contenders, "area")))


def _top(rows: pd.DataFrame, *by: str) -> pd.Index:
    """The first of the rows that are largest in these columns; empty if there are no rows."""
    return rows.round(9).sort_values(list(by), ascending=False, kind="stable").index[:1]
