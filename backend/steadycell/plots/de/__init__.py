"""Figures of `de`. A plot shows the first group and test unless it is given others."""

import plotly.graph_objects as go

from steadycell.plots.de import marks
from steadycell.plots.de.columns import COLUMNS
from steadycell.plots.de.gene import gene_umap, violin_plot
from steadycell.plots.de.intervals import fold_change_plot, interval_plot, length_plot
from steadycell.plots.de.overview import markers_plot, rank_plot, volcano_plot
from steadycell.plots.de.pathways import pathway_plot
from steadycell.result import Result

__all__ = [
    "COLUMNS",
    "figures",
    "fold_change_plot",
    "gene_umap",
    "interval_plot",
    "length_plot",
    "markers_plot",
    "pathway_plot",
    "rank_plot",
    "violin_plot",
    "volcano_plot",
]


def figures(result: Result) -> dict[str, go.Figure]:
    """All plots of the first comparison, with its strongest gene's where the cells are at hand."""
    found = {"markers": markers_plot(result)} if len(result.facts["groups"]) > 1 else {}
    found |= {
        "intervals": interval_plot(result),
        "volcano": volcano_plot(result),
        "fold_changes": fold_change_plot(result),
        "lengths": length_plot(result),
        "ranks": rank_plot(result),
    }
    if result.facts["gene_sets"] is not None:
        found["pathways"] = pathway_plot(result)
    if result.viewer is not None:
        strongest = marks.rows_of(result, None, None)["gene"].iloc[0]
        found |= {"violins": violin_plot(result, strongest), "umap": gene_umap(result, strongest)}
    return found
