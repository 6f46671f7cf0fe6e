"""Each cluster's stability, what it mixes with, and where its cells come from."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import hex_to_rgb

from steadycell.clustering.parameters import BANDS
from steadycell.plots.style import INK, MUTED, VERDICT_COLOURS, colour, plain, styled
from steadycell.result import Result

BAND_COLOURS = {
    "highly stable": VERDICT_COLOURS["stable"],
    "stable": "#56B4E9",
    "uncertain": VERDICT_COLOURS["sensitive"],
    "not trustworthy": "#D55E00",
}
# Light enough for dark text all the way.
BLUES = [(0, "#F7FAFD"), (1, "#5FA8DD")]
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
HEAT_AXIS = {"type": "category", "showgrid": False, "ticks": "", "ticklabelstandoff": 6}
_LONGEST_NAME = 30
_NUMBERS_UP_TO = 14


def shared_figures(result: Result, clusters: pd.DataFrame, draw: str) -> dict[str, go.Figure]:
    """`clusters` are the rows of the clusters shown, and `draw` says what one draw is."""
    tables = result.tables
    figures = {
        "clusters": stability_plot(
            clusters,
            "cluster",
            title="Stability of each cluster",
            caption=f"How well each cluster is found again in {draw}: 1 means the very same "
            "cells. The dot is the mean, and the line covers the middle half of the draws. Point "
            "at an unstable cluster to see what becomes of it.",
        ),
        "pairs": pairs_plot(tables["pairs"]),
    }
    if "own_clusters" in tables:
        figures["own_clusters"] = stability_plot(
            tables["own_clusters"],
            "group",
            title="Would your own clusters be found again?",
            caption=f"The overlap of each of your groups with its best match in {draw}, at the "
            "setting that finds it best. A low score means that clustering does not single the "
            "group out, not that the label is wrong.",
        )
    if "sample_mix" in tables:
        figures["sample_mix"] = sample_mix_plot(tables["sample_mix"], clusters)
    return figures


def stability_plot(table: pd.DataFrame, key: str, *, title: str, caption: str) -> go.Figure:
    figure = go.Figure()
    for band, fill in BAND_COLOURS.items():
        rows = np.flatnonzero(table["band"] == band)
        part = table.iloc[rows]
        gaps = np.full(len(rows), np.nan)
        figure.add_scatter(
            x=np.column_stack([part["jaccard_q25"], part["jaccard_q75"], gaps]).ravel(),
            y=rows.repeat(3),
            mode="lines",
            line={"color": fill, "width": 3},
            opacity=0.5,
            legendgroup=band,
            showlegend=False,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=part["jaccard_mean"],
            y=rows,
            mode="markers",
            name=band.capitalize(),
            legendgroup=band,
            showlegend=True,
            marker={"color": fill, "size": 11},
            cliponaxis=False,
            customdata=[[plain(name)] for name in part[key]],
            text=[_wrapped(fate) for fate in part["fate"]],
            hovertemplate=f"%{{customdata[0]}}: %{{x:.2f}}, {band}%{{text}}<extra></extra>",
        )
    return styled(
        figure, title=title, caption=caption, **rows_layout(table, key), **jaccard_layout()
    )


def pairs_plot(pairs: pd.DataFrame) -> go.Figure:
    names = list(dict.fromkeys(pairs["cluster"]))
    values = pairs["together"].to_numpy().reshape(len(names), len(names))
    numbers = [[f"{value:.0%}" if value >= 0.05 else "" for value in row] for row in values]
    heat = go.Heatmap(
        z=values,
        x=names,
        y=names,
        zmin=0,
        zmax=1,
        colorscale=BLUES,
        colorbar={"thickness": 12, "outlinewidth": 0, "tickformat": ".0%"},
        xgap=1,
        ygap=1,
        text=numbers,
        texttemplate="%{text}" if len(names) <= _NUMBERS_UP_TO else None,
        textfont={"size": 11, "color": INK},
        hovertemplate="Cells of %{y} and %{x}: together in %{z:.0%}<extra></extra>",
    )
    axis = {"title": "Cluster", **HEAT_AXIS}
    return styled(
        go.Figure(heat),
        title="What merges, and what splits",
        caption="How often cells of two clusters end up together. Colour off the diagonal marks "
        "clusters that merge; a pale square on the diagonal marks one that splits.",
        xaxis=axis,
        yaxis=axis | {"autorange": "reversed"},
        height=min(_height(len(names)), 640),
    )


def sample_mix_plot(mix: pd.DataFrame, clusters: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for number, (sample, part) in enumerate(mix.groupby("sample", sort=False, observed=True)):
        figure.add_bar(
            x=part["share"],
            y=np.arange(len(part)),
            orientation="h",
            name=plain(sample),
            marker={"color": colour(number)},
            customdata=part[["cluster", "n_cells"]].to_numpy().tolist(),
            hovertemplate=f"{plain(sample)}: %{{customdata[1]}} cells, %{{x:.0%}}<extra></extra>",
        )
    layout = rows_layout(clusters, "cluster")
    marks = zip(layout["yaxis"]["ticktext"], clusters["one_sample"], strict=True)
    layout["yaxis"]["ticktext"] = [f"<b>* {text}</b>" if lone else text for text, lone in marks]
    return styled(
        figure,
        title="Samples in each cluster",
        caption="A cluster marked * comes almost wholly from one donor or batch. It may be very "
        "stable and still be no cell type.",
        barmode="stack",
        xaxis={"title": "Share of the cluster's cells", "tickformat": ".0%", "range": [0, 1]},
        **layout | {"legend": {"traceorder": "normal"}},
    )


def rows_layout(table: pd.DataFrame, key: str) -> dict[str, Any]:
    """A row of the plot for each row of the table, the first on top."""
    names = [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        for name in table[key]
    ]
    axis = {
        "title": {"text": "Cluster (cells)" if key == "cluster" else None, "standoff": 10},
        "tickvals": list(range(len(table))),
        "ticktext": [f"{plain(a)} ({n:,})" for a, n in zip(names, table["n_cells"], strict=True)],
        "range": [len(table) - 0.5, -0.5],
    }
    return {"yaxis": axis, "height": _height(len(table)), "legend": LEGEND}


def jaccard_layout() -> dict[str, Any]:
    """An x axis of stability, with the ends of Hennig's bands."""
    ends = [end for end in BANDS.values() if end]
    line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {
        "xaxis": {
            "title": "Stability (Jaccard index)",
            "range": [0, 1.02],
            "tickvals": [0, 0.2, 0.4, *ends, 1],
            "ticktext": ["0", ".2", ".4", *(f"{end:g}".lstrip("0") for end in ends), "1"],
            "tickangle": 0,
            "showgrid": False,
        },
        "shapes": [
            line
            | {
                "x0": end,
                "x1": end,
                "line": {
                    "color": INK if end == BANDS["stable"] else MUTED,
                    "dash": "dot",
                    "width": 1,
                },
            }
            for end in ends
        ],
    }


def band_trace(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, fill: str, **trace: Any
) -> go.Scatter:
    """The shading between two curves."""
    return go.Scatter(
        x=np.concatenate([x, np.flip(np.asarray(x))]),
        y=np.concatenate([low, np.flip(np.asarray(high))]),
        mode="none",
        fill="toself",
        fillcolor="rgba({}, {}, {}, 0.15)".format(*hex_to_rgb(fill)),
        showlegend=False,
        hoverinfo="skip",
        **trace,
    )


def _height(n_rows: int) -> int:
    return max(380, 120 + 20 * n_rows)


def _wrapped(fate: str | None) -> str:
    lines = [] if pd.isna(fate) else textwrap.wrap(str(fate), 50)
    return "".join(f"<br>{plain(line)}" for line in lines)
