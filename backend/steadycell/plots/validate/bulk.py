"""Synthetic pseudo-bulks beside the bulk that they learnt from (Figure 2B and D)."""

import numpy as np
import plotly.graph_objects as go

from steadycell.plots.style import plain, styled
from steadycell.plots.validate.panels import (
    BARE_AXIS,
    BULK,
    SYNTHETIC,
    against_diagonal,
    metric_of,
    panels,
    violin,
    wide,
)
from steadycell.result import Result

_SOURCES = {"bulk": ("Bulk", BULK), "synthetic": ("Synthetic", SYNTHETIC)}


def correlations_plot(result: Result) -> go.Figure:
    table, metrics = result.tables["correlations"], result.tables["metrics"]
    genes = [plain(gene) for gene in table["gene"].unique()]
    figure = panels(["Bulk samples", "Synthetic samples, λ = 1"], horizontal_spacing=0.04)
    for position, source in enumerate(_SOURCES):
        figure.add_heatmap(
            z=table[source].to_numpy(np.float32).reshape(len(genes), -1),
            x=genes,
            y=genes,
            coloraxis="coloraxis",
            hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
            row=1,
            col=position + 1,
        )
    axis = {**BARE_AXIS, "type": "category", "showline": False}
    figure.update_xaxes(**axis, title={"text": "Genes, like ones together", "standoff": 4})
    figure.update_yaxes(**axis, autorange="reversed")
    reading = (
        "Synthetic correlations are weaker by design, since those of a small bulk are partly noise."
        if metric_of(metrics, "correlation_attainable", 1)
        else "This bulk has too few samples to learn correlations from, so genes shift separately."
    )
    agreement = metric_of(metrics, "correlation_of_correlations", 1)
    bar = {"title": {"text": "Correlation", "side": "right"}, "thickness": 12, "outlinewidth": 0}
    return wide(
        figure,
        title="Genes that vary together",
        caption=f"Correlations across samples between the bulk's {len(genes)} most variable "
        f"modelled genes. The two patterns agree at r = {agreement:.2f}. {reading}",
        height=520,
        coloraxis={"colorscale": "RdBu_r", "cmin": -1, "cmax": 1, "colorbar": bar},
    )


def distributions_plot(result: Result) -> go.Figure:
    p_values = result.tables["genes"].set_index("gene")["ks_p_value"]
    genes = list(result.tables["distributions"].groupby("gene", sort=False, observed=True))
    titles = [f"<b>{plain(gene)}</b><br>KS p = {p_values[gene]:.2g}" for gene, _ in genes]
    figure = panels(titles, horizontal_spacing=0.05)
    for position, (_, rows) in enumerate(genes):
        for source, (name, colour) in _SOURCES.items():
            values = rows.loc[rows["source"] == source, "value"]
            figure.add_trace(violin(values, name, colour), row=1, col=position + 1)
    passing = metric_of(result.tables["metrics"], "ks_pass_share", 1)
    return wide(
        figure.update_xaxes(tickangle=-35, tickfont_size=11),
        title="Single genes across samples",
        caption="Genes at even steps from much to little variation, not picked for their fit. A "
        "Kolmogorov-Smirnov (KS) p under 0.05 says that the synthetic samples at λ = 1 differ from "
        f"the bulk; {passing:.0%} of all {len(p_values):,} genes show no such difference.",
        height=340,
        yaxis_title="log(CPM + pseudo-count)",
    )


def spread_plot(result: Result) -> go.Figure:
    genes = result.tables["genes"]
    traces = against_diagonal(
        genes["bulk_sd"], genes["synthetic_sd"], genes["gene"].map(plain), SYNTHETIC
    )
    axis = {"type": "log", "dtick": 1}
    return styled(
        go.Figure(traces),
        title="How much each gene varies",
        caption="On the line, a gene varies as much between synthetic samples at λ = 1 as between "
        "bulk samples. Genes with few counts in the cells lie above it, from counting noise.",
        height=400,
        showlegend=False,
        xaxis={**axis, "title": "Bulk: standard deviation"},
        yaxis={**axis, "title": "Synthetic: standard deviation"},
    )
