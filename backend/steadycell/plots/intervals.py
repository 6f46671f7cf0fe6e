"""The figure of `steadycell.intervals`."""

import numpy as np
import plotly.graph_objects as go

from steadycell.plots.style import INK, PALETTE, plain, styled
from steadycell.result import Result

_MOST_SHOWN = 500
_MOST_NAMED = 30


def figures(result: Result) -> dict[str, go.Figure]:
    table = result.tables["intervals"].sort_values("real", kind="stable")
    ranks = np.linspace(0, len(table) - 1, min(len(table), _MOST_SHOWN)).astype(int)
    shown = table.iloc[ranks]
    names = shown["name"].map(plain)
    figure = go.Figure()
    figure.add_scatter(
        x=np.repeat(ranks + 1, 3),
        y=shown[["interval_low", "interval_high"]].assign(gap=np.nan).to_numpy().ravel(),
        name=f"{100 * (1 - result.parameters['alpha']):g}% of synthetic samples",
        mode="lines",
        line={"color": PALETTE[4], "width": 1.5 if len(shown) > _MOST_NAMED else 8},
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=ranks + 1,
        y=shown["real"],
        text=names,
        name="Real sample",
        mode="markers",
        marker={"color": INK, "size": 3 if len(shown) > _MOST_NAMED else 8},
        hovertemplate="%{text}: %{y:.3g}<extra></extra>",
    )
    named = {"tickvals": ranks + 1, "ticktext": names}
    thinned = f" {len(shown)} of {len(table):,} values are shown." * (len(shown) < len(table))
    styled(
        figure,
        title="How far each value moves",
        caption=f"The shorter a line, the more stable its value.{thinned}",
        xaxis=named if len(shown) <= _MOST_NAMED else {"title": "Rank in the real sample"},
        yaxis={"title": "Value"},
        legend={"orientation": "h", "y": 1.1},
    )
    return {"intervals": figure}
