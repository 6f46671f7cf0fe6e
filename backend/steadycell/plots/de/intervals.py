"""The intervals across synthetic samples (scStable's Figure 4A)."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.de import marks
from steadycell.plots.style import VERDICT_COLOURS, plain, styled
from steadycell.result import Result

_NAMED_GENES = 24
_LENGTH_BINS = np.linspace(0, 1, 41)


def interval_plot(
    result: Result, *, group: str | None = None, test: str | None = None, gene: str | None = None
) -> go.Figure:
    """Every significant gene's adjusted p-value with its interval, strongest first."""
    rows, max_p = marks.rows_of(result, group, test), result.parameters["max_p"]
    shown = marks.significant(rows)
    which = "a significant gene" if len(shown) else "one of the strongest genes"
    shown = (shown if len(shown) else rows.nsmallest(_NAMED_GENES, "de_rank")).sort_values(
        "de_rank"
    )
    shown = shown.assign(
        x=np.arange(1, len(shown) + 1),
        y=marks.evidence_height(shown["log10_p_adjusted"]),
        low=marks.evidence_height(shown["log10_interval_high"]),
        high=marks.evidence_height(shown["log10_interval_low"]),
    )
    xaxis = {"title": {"text": "Genes, strongest evidence first"}, "showgrid": False}
    if len(shown) <= _NAMED_GENES:
        xaxis |= {"tickvals": shown["x"].tolist(), "ticktext": shown["gene"].map(plain).tolist()}
    width = float(np.clip(400 / len(shown), 0.7, 3))
    traces = _bars(shown, "y", width) + marks.points(shown, gene, size=2 * width + 2)
    reached = pd.concat([shown["log10_p_adjusted"], shown["log10_interval_low"]])
    return styled(
        go.Figure(traces),
        title="Evidence across synthetic samples",
        caption=f"Each dot is {which} in your sample, and its bar holds {_coverage(result)} of "
        "the synthetic samples. A bar that drops below the dashed line means that the gene is "
        "not significant in some of them.",
        xaxis=xaxis,
        yaxis=marks.evidence_axis(reached, max_p),
        shapes=[marks.rule("y", marks.evidence_height(np.log10(max_p)))],
        legend=marks.legend_on_top(),
    )


def fold_change_plot(
    result: Result, *, group: str | None = None, test: str | None = None, gene: str | None = None
) -> go.Figure:
    """The fold changes of the strongest genes of each verdict, and of `gene`, by name."""
    rows = marks.rows_of(result, group, test).sort_values("de_rank")
    candidates = marks.significant(rows)
    candidates = candidates if len(candidates) else rows
    each = _NAMED_GENES // candidates["verdict"].nunique()
    strongest = candidates.groupby("verdict", observed=True).head(each)
    shown = rows[rows.index.isin(strongest.index) | (rows["gene"] == gene)]
    shown = shown.sort_values("log2_fold_change").assign(
        x=shown["log2_fold_change"],
        y=np.arange(len(shown)),
        low=shown["fold_change_low"],
        high=shown["fold_change_high"],
    )
    ends = np.append(shown[["x", "low", "high"]].to_numpy(), 0)
    margin = 0.04 * max(np.ptp(ends), 1)
    return styled(
        go.Figure(_bars(shown, "x", 3) + marks.points(shown, gene, size=8)),
        title="Fold changes of the strongest genes",
        caption="The strongest genes of each verdict. The dot is your sample, and the bar holds "
        f"{_coverage(result)} of the synthetic samples.",
        xaxis={
            "title": marks.fold_change_title(rows),
            "range": [ends.min() - margin, ends.max() + margin],
        },
        yaxis={
            "tickvals": shown["y"].tolist(),
            "ticktext": shown["gene"].map(plain).tolist(),
            "tickfont": {"size": 11},
            "range": [-0.8, len(shown) - 0.2],
        },
        shapes=[marks.rule("x", 0)],
        legend=marks.legend_on_top(),
        height=max(380, 110 + 16 * len(shown)),
    )


def length_plot(result: Result, *, group: str | None = None, test: str | None = None) -> go.Figure:
    """The distribution of interval lengths among the significant genes."""
    shown = marks.significant(marks.rows_of(result, group, test))
    bars = [
        go.Bar(
            x=(_LENGTH_BINS[:-1] + _LENGTH_BINS[1:]) / 2,
            y=np.histogram(part["interval_length"].clip(0, 1), _LENGTH_BINS)[0],
            marker_color=VERDICT_COLOURS[verdict],
            hovertemplate=f"%{{y:,}} {verdict}<extra></extra>",
            showlegend=True,
            **marks.in_legend(verdict),
        )
        for verdict, part in marks.by_verdict(shown)
    ]
    return styled(
        go.Figure(bars[::-1]),
        title="Interval lengths",
        caption="How far each significant gene's adjusted p-value ranges across synthetic "
        "samples. A stable gene lies left of the dashed line and also keeps its direction.",
        xaxis={"title": {"text": "Length of the adjusted p-value's interval"}, "range": [0, 1]},
        yaxis={"title": {"text": "Significant genes"}, "rangemode": "nonnegative"},
        barmode="stack",
        bargap=0.08,
        shapes=[marks.rule("x", result.parameters["max_interval"])],
        annotations=[] if bars else [marks.message("No gene is significant.")],
        legend=marks.legend_on_top(),
    )


def _bars(rows: pd.DataFrame, along: str, width: float) -> list[dict[str, Any]]:
    """Lines from `low` to `high` along an axis: one path for each verdict, which draws quickly."""
    across = "y" if along == "x" else "x"
    traces = []
    for verdict, part in marks.by_verdict(rows):
        path = part.assign(gap=np.nan)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                along: path[["low", "high", "gap"]].to_numpy(np.float32).ravel(),
                across: path[[across, across, "gap"]].to_numpy(np.float32).ravel(),
                "line": {"color": VERDICT_COLOURS[verdict], "width": width},
                "opacity": 0.5,
                "hoverinfo": "skip",
                "legendgroup": verdict,
                "showlegend": False,
            }
        )
    return traces


def _coverage(result: Result) -> str:
    return f"the central {100 * (1 - result.parameters['alpha']):g}%"
