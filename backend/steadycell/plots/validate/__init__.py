"""Figures of `validate`. They read its tables alone."""

import plotly.graph_objects as go

from steadycell.plots.validate import bulk, cells, donors
from steadycell.plots.validate.columns import COLUMNS
from steadycell.result import Result

__all__ = ["COLUMNS", "figures"]

# Each figure, and the table without which a partial result, or one with no donors, lacks it.
_FIGURES = {
    "umap": (cells.umap_plot, "umap"),
    "statistics": (cells.statistics_plot, "statistics"),
    "correlations": (bulk.correlations_plot, "correlations"),
    "distributions": (bulk.distributions_plot, "distributions"),
    "spread": (bulk.spread_plot, "genes"),
    "scale": (donors.scale_plot, "generators"),
    "generators": (donors.generators_plot, "generators"),
    "variances": (donors.variances_plot, "donor_genes"),
    "donor_genes": (donors.genes_plot, "donor_genes"),
    "donor_cells": (donors.cells_plot, "donor_cells"),
}


def figures(result: Result) -> dict[str, go.Figure]:
    return {
        name: draw(result) for name, (draw, table) in _FIGURES.items() if table in result.tables
    }
