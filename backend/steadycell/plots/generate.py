"""Figures of `generate`."""

import plotly.graph_objects as go

from steadycell.plots.style import PALETTE, plain, styled
from steadycell.plots.umap import umap_pair
from steadycell.result import Result

COLUMNS = {
    "sample": ("Sample", "The number of the synthetic sample."),
    "total_counts": ("Total counts", "Counts of the modelled genes in all cells."),
    "share_of_real_counts": ("Share of real counts", "Its total over the real sample's."),
    "gene_correlation": ("Gene correlation", "Of log gene totals, with the real sample's."),
    "cell_correlation": ("Cell correlation", "Of cell totals, with the real sample's."),
    "bulk_sd": ("Spread in the bulk", "The standard deviation of the gene's log shift."),
    "borrowed": ("Borrowed", "The bulk lacks the gene, so its spread is that of like genes."),
    "on_off": ("On or off", "Some donors lack the gene and others express it."),
    "real_counts": ("Real counts", "The gene's total in the real sample."),
    "mean_counts": ("Mean counts", "Its mean total in the synthetic samples."),
    "counts_low": ("Low", "2.5% of the synthetic samples have a smaller total."),
    "counts_high": ("High", "2.5% of the synthetic samples have a larger total."),
}


def figures(result: Result) -> dict[str, go.Figure]:
    pair = umap_pair(
        result.view("embedding"),
        result.view("projection"),
        None,
        None,
        names=("Real cells", "Synthetic sample 1"),
        title="Real and synthetic cells",
        caption="The synthetic cells are placed in the real cells' UMAP, which stays fixed.",
    )
    return {"spread": spread_plot(result), "umap": pair}


def spread_plot(result: Result) -> go.Figure:
    genes = result.tables["genes"]
    figure = go.Figure()
    ends = {"counts_high": "High end (97.5%)", "counts_low": "Low end (2.5%)"}
    for (column, name), colour in zip(ends.items(), PALETTE, strict=False):
        figure.add_scattergl(
            x=genes["real_counts"],
            y=(genes[column] + 1) / (genes["real_counts"] + 1),
            name=name,
            mode="markers",
            marker={"size": 4, "opacity": 0.5, "color": colour},
            text=genes["gene"].map(plain),
            hovertemplate="%{text}: %{y:.2f} times the real counts<extra></extra>",
        )
    return styled(
        figure,
        title="How far each gene moves",
        caption="Each gene has two points: its total counts in the lowest and the highest "
        "synthetic samples, relative to the real one. Genes far from 1 vary most between donors.",
        xaxis={"title": "Counts in the real sample", "type": "log", "dtick": 1},
        yaxis={"title": "Synthetic counts / real counts", "type": "log", "dtick": "D2"},
        legend={"orientation": "h", "y": 1.1},
    )
