"""The clusters and each cell's scores on the UMAP."""

from collections.abc import Mapping

import plotly.graph_objects as go

from steadycell.plots.umap import umap_figure
from steadycell.result import Result

_MAPS = {
    "cluster": ("umap", "Clusters", "Each dot is a cell, and similar cells lie close together."),
    "stability": (
        "umap_stability",
        "Stability of each cell",
        "The share of draws in which the cell stays with its cluster. Dark cells change sides.",
    ),
    "entropy_stability": (
        "umap_entropy",
        "Entropy score of each cell",
        "1 means that the cell is always with, or always apart from, each other cell. The score "
        "flatters small clusters, so read it beside the cell's stability.",
    ),
}


def map_figures(result: Result, columns: Mapping[str, tuple[str, str]]) -> dict[str, go.Figure]:
    embedding = result.view("embedding")
    cells = result.tables["cells"].set_index("cell").reindex(embedding["cell"])
    return {
        name: umap_figure(
            embedding,
            cells[column].rename(columns[column][0]),
            title=title,
            caption=caption,
            limits=(0, 1) if column == "stability" else None,
        )
        for column, (name, title, caption) in _MAPS.items()
        if column in cells
    }
