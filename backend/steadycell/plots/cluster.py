"""Figures of `cluster`."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.clustering.parameters import METHOD_TITLES, METRIC_TITLES, SOURCE_TITLES
from steadycell.plots.clusters import columns
from steadycell.plots.clusters.maps import map_figures
from steadycell.plots.clusters.stability import (
    BLUES,
    HEAT_AXIS,
    LEGEND,
    band_trace,
    jaccard_layout,
    rows_layout,
    shared_figures,
)
from steadycell.plots.style import INK, colour, styled
from steadycell.result import Result

COLUMNS = columns.COLUMNS | {
    "setting": ("Setting", "The number of the row in the table of settings."),
    "n_pcs": ("PCs", "The number of principal components."),
    "n_neighbors": ("Neighbours", "The nearest neighbours of each cell in the graph."),
    "ari": ("ARI", "Adjusted Rand index with the real clustering: 0 by chance, 1 if the same."),
    "nmi": ("NMI", "Normalised mutual information with the real clustering, 0 to 1."),
    "jaccard": ("Jaccard index", "Of the pairs of cells together in either, the share in both."),
    "fmi": ("FMI", "Fowlkes-Mallows index with the real clustering, 0 to 1."),
    "score": ("Agreement", "The mean of ARI, NMI, the Jaccard index and FMI in another donor."),
    "recommended": ("Recommended", "The steadiest with two or more clusters."),
    "finest_stable": ("Finest stable", "The setting with the most clusters that are all stable."),
    "default": ("Default", "The setting at which the methods are compared."),
    "method": ("Method", "The clustering method."),
    "area": ("Area under the curve", "Agreement averaged over λ and the four metrics."),
    "scale": ("Scale (λ)", "0 sequences the same donor again, 1 adds the bulk's variation."),
    "metric": ("Metric", "The measure of agreement with the real clustering."),
    "mean": ("Mean", "The mean agreement over the synthetic samples."),
    "low": ("Low", "The lower end of the mean's 95% confidence interval."),
    "high": ("High", "The upper end of the mean's 95% confidence interval."),
    "n_samples": ("Samples", "The number of draws behind this row."),
    "source": ("What changes", "The seed, the sequencing, the donor or the cells."),
    "jaccard_seed": ("Another seed", "Its stability when only the random seed changes."),
    "jaccard_sequencing": ("Sequencing again", "Its stability in synthetic samples at λ = 0."),
    "jaccard_donor": ("Another donor", "Its stability in synthetic samples of other donors."),
    "jaccard_cells": ("Other cells", "Its stability in subsamples of 80% of the real cells."),
    "entropy_stability": (
        "Entropy score",
        "1 if the cell is always with, or always apart from, each other cell.",
    ),
    "default_cluster": ("Default cluster", "The cell's cluster at the default setting."),
    "default_stability": ("Stability at the default", "Its stability at the default setting."),
}
_SOURCE_MARKS = {"seed": "circle", "sequencing": "square", "donor": "diamond", "cells": "x"}
_DASHES = {"louvain_refined": "dash", "slm": "dot", "leiden": "dashdot"}


def figures(result: Result) -> dict[str, go.Figure]:
    return table_figures(result) | map_figures(result, COLUMNS)


def table_figures(result: Result) -> dict[str, go.Figure]:
    """The figures that need no UMAP."""
    clusters = result.tables["clusters"]
    shared = shared_figures(result, clusters, "another donor")
    return {
        "clusters": shared.pop("clusters"),
        "sources": sources_plot(clusters),
        "settings": _wide(settings_plot(result)),
        "curves": _wide(curves_plot(result)),
        **shared,
    }


def sources_plot(clusters: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for number, (source, title) in enumerate(SOURCE_TITLES.items()):
        figure.add_scatter(
            x=clusters[f"jaccard_{source}"],
            y=np.arange(len(clusters)) + 0.16 * (number - 1.5),
            name=title,
            mode="markers",
            marker={"color": colour(number), "symbol": _SOURCE_MARKS[source], "size": 8},
            customdata=[[name] for name in clusters["cluster"]],
            hovertemplate=f"%{{customdata[0]}}, {title.lower()}: %{{x:.2f}}<extra></extra>",
        )
    return styled(
        figure,
        title="Where instability comes from",
        caption="Each cluster's stability when one thing changes: the random seed, the sequencing "
        "(λ = 0), the donor (which includes sequencing again) or the cells (80% of them). If the "
        "donor is no worse than sequencing again, variation between donors is not the cause.",
        **rows_layout(clusters, "cluster"),
        **jaccard_layout(),
    )


def settings_plot(result: Result) -> go.Figure:
    settings = result.tables["settings"]
    resolutions = [f"{value:g}" for value in settings["resolution"].unique()]
    graphs = settings.iloc[:: len(resolutions)]
    rows = [f"{row.n_pcs} PCs, {row.n_neighbors} neighbours" for row in graphs.itertuples()]

    def grid(values: Any) -> list[list[Any]]:
        return np.array(values, object).reshape(len(rows), -1).tolist()

    all_stable = settings["min_cluster_stability"] >= result.parameters["threshold"]
    texts = [_setting_text(*pair) for pair in zip(settings.itertuples(), all_stable, strict=True)]
    scores = settings["score"].where((settings["n_clusters"] > 1) & ~settings["split_by_depth"])
    heat = go.Heatmap(
        z=scores.to_numpy().reshape(len(rows), -1),
        x=resolutions,
        y=rows,
        zmin=min(0.5, scores.fillna(1).min()),
        zmax=1,
        colorscale=BLUES,
        colorbar={
            "title": {"text": "Agreement", "side": "right"},
            "thickness": 12,
            "outlinewidth": 0,
        },
        hoverongaps=True,
        xgap=3,
        ygap=3,
        text=grid(texts),
        texttemplate="%{text}",
        textfont={"color": INK, "size": 11},
        customdata=[[[str(number)] for number in row] for row in grid(settings["setting"])],
        hovertemplate="Setting %{customdata[0]}: %{y}, resolution %{x}<br>%{text}<extra></extra>",
    )
    row, column = divmod(int(settings["shown"].argmax()), len(resolutions))
    frame = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return styled(
        go.Figure(heat),
        title="Which settings hold",
        caption="How well each setting's clusters agree with those of another donor (the mean of "
        "four metrics). Few clusters agree more easily, so read the count too. ✓ means that every "
        "cluster is stable. The frame marks the setting whose clusters are shown.",
        xaxis=HEAT_AXIS | {"title": "Resolution"},
        yaxis=HEAT_AXIS | {"autorange": "reversed"},
        shapes=[frame | {"type": "rect", "line": {"color": INK, "width": 3}}],
        height=max(300, 100 + 68 * len(rows)),
    )


def _setting_text(setting: Any, all_stable: bool) -> str:
    if setting.n_clusters == 1:
        return "1 cluster"
    score = "" if np.isnan(setting.score) else f"<b>{setting.score:.2f}</b>{' ✓' * all_stable}"
    roles = [role for role in ("recommended", "default") if getattr(setting, role)]
    roles += ["finest stable"] * (setting.finest_stable and not setting.recommended)
    roles += ["split by depth"] * setting.split_by_depth
    lines = [score, f"{setting.n_clusters} clusters", *roles]
    return "<br>".join(filter(None, lines))


def curves_plot(result: Result) -> go.Figure:
    curves, figure, axes = result.tables["curves"], go.Figure(), {}
    reach = max(result.parameters["scales"]) or 1
    for panel, (metric, title) in enumerate(METRIC_TITLES.items(), 1):
        place = {"xaxis": f"x{panel}"}
        axes[f"xaxis{panel}"] = {
            "title": f"λ<br><b>{title}</b>",
            "domain": [(panel - 1) / 4 + 0.01, panel / 4 - 0.01],
            "range": [-0.04 * reach, 1.04 * reach],
        }
        for row in result.tables["methods"].itertuples():
            curve = curves[(curves["method"] == row.method) & (curves["metric"] == metric)]
            fill, name = colour(list(METHOD_TITLES).index(row.method)), METHOD_TITLES[row.method]
            banded = curve[curve["n_samples"] > 1]
            scales, low, high = banded["scale"], banded["low"], banded["high"]
            figure.add_trace(band_trace(scales, low, high, fill, legendgroup=row.method, **place))
            count = f"{row.n_clusters} cluster{'s' * (row.n_clusters > 1)}"
            figure.add_scatter(
                x=curve["scale"],
                y=curve["mean"],
                name=f"{name}, {count}{' (recommended)' * row.recommended}",
                legendgroup=row.method,
                showlegend=panel == 1,
                mode="lines+markers",
                line={"color": fill, "dash": _DASHES.get(row.method), "width": 2},
                marker={"size": 4},
                hovertemplate=f"{name}, λ = %{{x:g}}: %{{y:.3f}}<extra></extra>",
                **place,
            )
    floor = np.floor(10 * min([0.85, *curves["mean"]]) - 0.5) / 10
    return styled(
        figure,
        title="Which methods hold as variation grows",
        caption="Agreement between each method's clusters in the real and in synthetic samples, "
        "as the variation between donors grows: λ = 0 sequences the same donor again, 1 adds as "
        "much as the bulk shows, 2 is a stress test. Shading is a 95% confidence interval.",
        yaxis={"title": "Agreement with the real clusters", "range": [floor, 1.01]},
        legend=LEGEND,
        height=420,
        **axes,
    )


def _wide(figure: go.Figure) -> go.Figure:
    return figure.update_layout(meta={**figure.layout.meta, "wide": True})
