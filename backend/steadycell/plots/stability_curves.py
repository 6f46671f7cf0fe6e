"""The figures of `steadycell.stability_curves`: one for each similarity."""

import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.style import colour, plain, styled
from steadycell.result import Result


def figures(result: Result) -> dict[str, go.Figure]:
    parts = result.tables["curves"].groupby("metric", sort=False)
    return {metric: _curves_plot(metric, curves) for metric, curves in parts}


def _curves_plot(metric: str, curves: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for position, (method, curve) in enumerate(curves.groupby("method", sort=False)):
        figure.add_scatter(
            x=curve["scale"],
            y=curve["mean"],
            error_y={"array": curve["high"] - curve["mean"], "thickness": 1, "width": 3},
            name=plain(method),
            mode="lines+markers",
            line={"color": colour(position)},
        )
    return styled(
        figure,
        title="Which analyses hold as variation grows",
        caption="How like its output on the real sample each analysis's output on synthetic "
        "samples is. Bars are the mean's 95% confidence interval.",
        xaxis={"title": "Scale of variation (λ)"},
        yaxis={"title": f"Mean {plain(metric)}"},
        showlegend=True,
    )
