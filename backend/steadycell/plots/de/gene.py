"""One gene in the real cells and in synthetic ones (scStable's Figure 4F)."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.analyses.outline import label_column
from steadycell.plots.de import marks
from steadycell.plots.style import INK, PALETTE, plain, styled
from steadycell.plots.umap import umap_figure
from steadycell.result import Result

# Not the verdicts' colours.
_SIDE_COLOURS = PALETTE[2], PALETTE[3]
_MOST_VALUES = 1000


def violin_plot(result: Result, gene: str, *, group: str | None = None) -> go.Figure:
    facts = result.facts
    group = marks.chosen(group, facts["groups"])
    values = result.view("expression", gene=gene).set_index("cell")
    annotations = result.view("annotations").set_index("cell")
    labels = label_column(annotations, facts["column"]).loc[values.index]
    others = labels != group if facts["question"] == "markers" else labels == facts["versus"]
    sides = (group, values[labels == group]), (facts["versus"], values[others])
    # Plotly's own bandwidth jumps with the share of zeros, which makes like samples look unlike.
    bandwidth = max(float(values.to_numpy().max()), 1) / 25
    traces = []
    for (name, cells), colour, offset in zip(sides, _SIDE_COLOURS, (-0.21, 0.21), strict=True):
        positions = np.arange(cells.shape[1]) + offset
        traces += [
            go.Violin(
                y=_thinned(cells[sample]),
                x0=position,
                width=0.4,
                name=plain(name),
                legendgroup=str(offset),
                showlegend=sample == "real",
                line={"color": colour, "width": 1},
                bandwidth=bandwidth if cells[sample].any() else None,
                points=False,
                spanmode="hard",
                hoverinfo="skip",
            )
            for position, sample in zip(positions, cells, strict=True)
        ]
        traces.append(
            go.Scatter(
                x=positions,
                y=cells.mean(),
                mode="markers",
                marker={"color": colour, "size": 9, "line": {"color": INK, "width": 1.5}},
                legendgroup=str(offset),
                showlegend=False,
                hovertemplate=f"{plain(name)}: mean %{{y:.2f}}<extra></extra>",
            )
        )
    titles = ["Your sample", *(f"Synthetic {number}" for number in range(1, values.shape[1]))]
    return styled(
        go.Figure(traces),
        title=f"{gene} in real and synthetic samples",
        caption="The gene's expression in each cell, with a dot at the mean. A stable gene "
        "keeps its difference in every sample.",
        xaxis={"tickvals": list(range(len(titles))), "ticktext": titles, "showgrid": False},
        yaxis={"title": {"text": f"{plain(gene)}, log-normalised"}},
        legend=marks.legend_on_top(),
    )


def gene_umap(result: Result, gene: str) -> go.Figure:
    embedding = result.view("embedding")
    values = result.view("expression", gene=gene, samples=0).set_index("cell")["real"]
    return umap_figure(
        embedding,
        values.loc[embedding["cell"]].rename(gene),
        title=f"{gene} in your cells",
        caption="Each dot is a real cell, coloured by the gene's log-normalised expression.",
    )


def _thinned(values: pd.Series) -> np.ndarray:
    """Evenly spaced quantiles draw the same violin as a great many cells."""
    if len(values) > _MOST_VALUES:
        return np.quantile(values, (np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES)
    return values.to_numpy()
