"""What the plots of genes share: their rows, points coloured by verdict, and the p-value axis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from steadycell.analyses.outline import list_choices
from steadycell.errors import InputError
from steadycell.plots.style import INK, VERDICT_COLOURS, plain
from steadycell.result import Result

# SVG stays sharp in a paper, and WebGL stays quick with many points.
_MOST_SVG_POINTS = 2500
_TICK_EXPONENTS = (5, 20, 100, 500, 3000, 20_000, 100_000)


def chosen(name: str | None, choices: list[str]) -> str:
    """A group or test of a result; by default the first."""
    if name is not None and name not in choices:
        raise InputError(f"This result has no '{name}'. Choose from: {list_choices(choices)}.")
    return choices[0] if name is None else name


def rows_of(result: Result, group: str | None, test: str | None, table: str = "de") -> pd.DataFrame:
    rows, facts = result.tables[table], result.facts
    group, test = chosen(group, facts["groups"]), chosen(test, facts["tests"])
    return rows[(rows["group"] == group) & (rows["test"] == test)]


def significant(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["verdict"] != "not significant"]


def by_verdict(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The verdicts present, in the order to draw them: stable genes on top."""
    for verdict in reversed(VERDICT_COLOURS):
        if len(part := rows[rows["verdict"] == verdict]):
            yield verdict, part


def in_legend(verdict: str) -> dict[str, Any]:
    rank = list(VERDICT_COLOURS).index(verdict)
    return {"name": verdict, "legendgroup": verdict, "legendrank": rank + 1}


def points(
    rows: pd.DataFrame, gene: str | None, size: float = 6, **trace: Any
) -> list[dict[str, Any]]:
    """A trace of columns `x` and `y` for each verdict, and a ring around `gene`."""
    kind = "scatter" if len(rows) <= _MOST_SVG_POINTS else "scattergl"

    def layer(part: pd.DataFrame, marker: dict[str, Any], **options: Any) -> dict[str, Any]:
        return {
            "type": kind,
            "mode": "markers",
            "x": part["x"].to_numpy(np.float32),
            "y": part["y"].to_numpy(np.float32),
            "customdata": part[["gene"]].to_numpy(object),
            "text": _tooltips(part),
            "hovertemplate": "%{text}<extra></extra>",
            "marker": marker,
            "showlegend": True,
            **trace,
            **options,
        }

    traces = [
        layer(part, {"color": VERDICT_COLOURS[verdict], "size": size}, **in_legend(verdict))
        for verdict, part in by_verdict(rows)
    ]
    if len(ringed := rows[rows["gene"] == gene]):
        ring = {"color": "rgba(0,0,0,0)", "size": size + 9, "line": {"color": INK, "width": 2}}
        traces.append(layer(ringed, ring, showlegend=False))
    return traces


def evidence_height(log10_p: Any) -> Any:
    """Where a p-value sits. A double log keeps 0.05 and 10⁻³⁰⁰ apart on one axis."""
    return np.log1p(-np.minimum(log10_p, 0))


def evidence_axis(log10_p: pd.Series, max_p: float) -> dict[str, Any]:
    ticks = {0.0: "1", float(np.log10(max_p)): f"{max_p:g}"}
    for exponent in _TICK_EXPONENTS:
        if abs(evidence_height(-exponent) - evidence_height(np.log10(max_p))) > 0.4:
            ticks[-exponent] = f"10<sup>−{exponent}</sup>"
    top = max(evidence_height(log10_p.min()), evidence_height(np.log10(max_p)) * 1.5)
    return {
        "title": {"text": "Adjusted p-value"},
        "tickvals": [float(evidence_height(value)) for value in ticks],
        "ticktext": list(ticks.values()),
        "range": [-0.02 * top, 1.08 * top],
    }


def rule(axis: str, position: float) -> dict[str, Any]:
    """A dashed line across the plot at a position on the axis "x" or "y"."""
    across = "y" if axis == "x" else "x"
    return {
        "type": "line",
        "line": {"color": INK, "width": 1, "dash": "dash"},
        **dict.fromkeys((f"{axis}0", f"{axis}1"), float(position)),
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
    }


def fold_change_title(rows: pd.DataFrame) -> dict[str, str]:
    return {"text": f"log2 fold change (right: higher in {plain(rows['group'].iloc[0])})"}


def legend_on_top() -> dict[str, Any]:
    return {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"}


def message(text: str) -> dict[str, Any]:
    """An annotation in the middle of a plot that has nothing to show."""
    return {"text": text, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}


def _tooltips(rows: pd.DataFrame) -> list[str]:
    columns = ["gene", "verdict", "log2_fold_change", "log10_p_adjusted", "support"]
    return [
        f"<b>{plain(gene)}</b>"
        if verdict == "not significant"
        else f"<b>{plain(gene)}</b>, {verdict}<br>log2 fold change {change:.2f}"
        f"<br>adjusted p {_p_text(log10_p)}<br>support {support:.0%}"
        for gene, verdict, change, log10_p, support in rows[columns].itertuples(index=False)
    ]


def _p_text(log10_p: float) -> str:
    return f"{10**log10_p:.2g}" if log10_p > -300 else f"1e{log10_p:.0f}"
