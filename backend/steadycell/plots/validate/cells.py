"""Synthetic cells beside the real ones (Figure 2A and C)."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.style import colour
from steadycell.plots.validate.panels import (
    BARE_AXIS,
    OTHER,
    REAL,
    SYNTHETIC,
    cell_at,
    panels,
    violin,
    wide,
)
from steadycell.result import Result

_STATISTICS = {
    "gene_mean": "Gene mean<br>(log10, of log expression)",
    "gene_variance": "Gene variance<br>(log10, of log expression)",
    "library_size": "Library size<br>(log10 counts in a cell)",
    "detection": "Share of genes<br>detected in a cell",
    "cell_distance": "Distance between<br>two cells (20 PCs)",
    "cell_correlation": "Correlation between<br>two cells",
}


def umap_plot(result: Result) -> go.Figure:
    samples = _by_sample(result.tables["umap"])
    titles = [
        f"<b>Sample {number}, λ = {scale:g}</b><br>mLISI {rows['mlisi'].iloc[0]:.2f}"
        if number
        else f"<b>Real cells</b><br>mLISI {rows['mlisi'].iloc[0]:.2f}"
        for number, scale, rows in samples
    ]
    figure = panels(titles, shared_xaxes="all", shared_yaxes="all", horizontal_spacing=0.015)
    size = np.clip(150 / np.sqrt(len(samples[0][2])), 2, 6)
    for position, (_, _, rows) in enumerate(samples):
        for cluster, cells in rows.groupby("cluster"):
            figure.add_scattergl(
                x=cells["x"],
                y=cells["y"],
                mode="markers",
                marker={"size": size, "color": colour(cluster)},
                hoverinfo="skip",
                row=1,
                col=position + 1,
            )
    figure.update_xaxes(**BARE_AXIS, title={"text": "UMAP 1", "standoff": 4}).update_yaxes(
        **BARE_AXIS
    )
    return wide(
        figure,
        title="Real and synthetic cells",
        caption="Synthetic cells are placed in the real cells' UMAP, and each keeps the colour of "
        "its real cluster. mLISI is 2 when they mix with real cells and 1 when they lie apart; "
        "the first value is what real cells score when placed in a map of other real cells. "
        "λ = 0 is the same donor sequenced again; a larger λ adds variation between donors.",
        height=340,
        yaxis_title={"text": "UMAP 2", "standoff": 4},
    )


def statistics_plot(result: Result) -> go.Figure:
    figure = panels(list(_STATISTICS.values()), 3, vertical_spacing=0.24, horizontal_spacing=0.06)
    for number, scale, rows in _by_sample(result.tables["statistics"]):
        name = f"No. {number}<br>λ = {scale:g}" if number else "Real"
        fill = REAL if not number else SYNTHETIC if scale else OTHER
        for position, statistic in enumerate(_STATISTICS):
            values = rows.loc[rows["statistic"] == statistic, "value"]
            if statistic.startswith("gene"):
                values = np.log10(values[values > 0])
            figure.add_trace(violin(values, name, fill), **cell_at(position, 3))
    return wide(
        figure.update_xaxes(tickangle=0, tickfont_size=11),
        title="Six statistics of genes and cells",
        caption="Each shape is a distribution over genes, cells or pairs of cells. Synthetic "
        "samples at λ = 0 should match the real one; with a larger λ they differ a little, as "
        "another donor would.",
        height=560,
    )


def _by_sample(table: pd.DataFrame) -> list[tuple[int, float, pd.DataFrame]]:
    """The real sample, which is number 0, then the synthetic ones by λ."""
    parts = table.fillna({"scale": -1}).groupby(["scale", "sample"])
    return [(number, scale, rows) for (scale, number), rows in parts]
