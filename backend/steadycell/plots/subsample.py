"""Figures of `subsample`."""

import numpy as np
import plotly.graph_objects as go

from steadycell.plots.clusters import columns
from steadycell.plots.clusters.maps import map_figures
from steadycell.plots.clusters.stability import LEGEND, band_trace, shared_figures
from steadycell.plots.style import INK, PALETTE, styled
from steadycell.result import Result

COLUMNS = columns.COLUMNS | {
    "min_low": ("Weakest, low", "With another seed, the weakest is lower 2.5% of the time."),
    "min_high": ("Weakest, high", "With another seed, the weakest is higher 2.5% of the time."),
    "frac_cells_stable": ("Share of stable cells", "Of cells whose own score is high enough."),
    "recommended_share": ("Chance of being chosen", "How often another seed would recommend it."),
    "recommended": ("Recommended", "The highest resolution with two or more clusters, all stable."),
}


def figures(result: Result) -> dict[str, go.Figure]:
    return table_figures(result) | map_figures(result, COLUMNS)


def table_figures(result: Result) -> dict[str, go.Figure]:
    """The figures that need no UMAP."""
    clusters = result.tables["clusters"]
    shown = clusters[clusters["resolution"] == result.facts["shown_resolution"]]
    return {"curve": curve_plot(result), **shared_figures(result, shown, "a subsample")}


def curve_plot(result: Result) -> go.Figure:
    table, threshold = result.tables["resolutions"], result.parameters["threshold"]
    places = np.arange(len(table))
    labels = [f"{row.resolution:g}<br>({row.n_clusters})" for row in table.itertuples()]
    symbols = np.where(
        (table["n_clusters"] > 1) & ~table["split_by_depth"], "circle", "circle-open"
    )
    figure = go.Figure(band_trace(places, table["min_low"], table["min_high"], PALETTE[0]))
    lines = {"min_cluster_stability": PALETTE[0], "median_cluster_stability": "#868E96"}
    for column, fill in lines.items():
        figure.add_scatter(
            x=places,
            y=table[column],
            name=COLUMNS[column][0],
            mode="lines+markers",
            line={"color": fill},
            marker={"size": 8, "symbol": symbols},
            hovertemplate=f"{COLUMNS[column][0]}: %{{y:.2f}}<extra></extra>",
        )
    chosen = table["recommended"].to_numpy()
    figure.add_scatter(
        x=places[chosen],
        y=table["min_cluster_stability"][chosen],
        name="Recommended",
        mode="markers",
        marker={"size": 18, "symbol": "circle-open", "color": INK, "line": {"width": 2}},
        hoverinfo="skip",
    )
    figure.add_hline(threshold, line={"color": INK, "dash": "dot", "width": 1})
    return styled(
        figure,
        title="Stability at each resolution",
        caption="A clustering is as trustworthy as its weakest cluster, which must reach the "
        "dotted line. The shading shows how far that score moves with the seed. A hollow dot is "
        "never recommended: it is one cluster, or cuts like cells by their sequencing depth.",
        xaxis={"title": "Resolution (clusters)", "tickvals": places, "ticktext": labels},
        yaxis={"title": "Stability (Jaccard index)", "range": [0, 1.05]},
        legend=LEGEND,
        height=380,
    )
