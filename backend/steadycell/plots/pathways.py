"""Enriched gene sets."""

import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from steadycell.plots.style import INK, VERDICT_COLOURS, colour, plain, styled

_LARGEST_DOT = 26


def dot_plot(table: pd.DataFrame, *, top: int = 10, alpha: float = 0.05) -> go.Figure:
    """The `top` significant sets of each verdict in one comparison's `enrich` table."""
    significant = table[table["p_adjusted"] < alpha].sort_values("p_value", kind="stable")
    leading = significant.groupby("verdict", observed=True).head(top)
    order = leading.sort_values(["verdict", "gene_ratio"], ascending=False)["gene_set"].unique()
    row_of = {name: row for row, name in enumerate(order)}
    shown = table[table["gene_set"].isin(order)]

    figure = go.Figure()
    verdicts = sorted(shown["verdict"].unique(), reverse=True)
    for position, verdict in enumerate(verdicts):
        sets = shown[shown["verdict"] == verdict]
        shade = VERDICT_COLOURS.get(verdict, colour(position))
        figure.add_scatter(
            x=sets["gene_ratio"],
            y=sets["gene_set"].map(row_of).to_numpy(),
            mode="markers",
            name=f"{plain(verdict)} genes ({sets['n_selected'].iloc[0]:,})",
            marker={
                "color": shade,
                "opacity": 0.85,
                "size": _dot_sizes(sets["p_adjusted"], shown["p_adjusted"].min()),
                "symbol": np.where(sets["p_adjusted"] < alpha, "circle", "circle-open"),
                "line": {"color": shade, "width": 1.5},
            },
            hovertext=[_tooltip(row) for row in sets.to_dict("records")],
            hovertemplate="%{hovertext}<extra></extra>",
        )
    if shown.empty:
        figure.add_annotation(
            text=f"No gene set is enriched at an adjusted p-value under {alpha:g}.",
            font={"color": INK},
            showarrow=False,
            xref="paper",
            yref="paper",
        )
    return styled(
        figure,
        title="Pathways among stable and sensitive genes",
        caption="The gene ratio is the share of the stable, or the sensitive, genes that belong to "
        "the set. A larger dot is a smaller adjusted p-value; a hollow or missing one is not under "
        f"{alpha:g}. Sets are compared with all tested genes, and overlapping sets often tell one "
        "story.",
        height=max(260, 110 + 32 * len(order)),
        showlegend=True,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1, "x": 0},
        xaxis={
            "title": "Gene ratio",
            "tickformat": ".0%",
            "rangemode": "tozero",
            "visible": not shown.empty,
        },
        yaxis={
            "tickvals": list(range(len(order))),
            "ticktext": [_wrapped(name.replace("_", " "), 44, 2) for name in order],
            "tickfont": {"size": 11},
            "range": [len(order) - 0.4, -0.6],
            "visible": not shown.empty,
        },
    )


def _dot_sizes(adjusted: pd.Series, smallest: float) -> np.ndarray:
    strength = np.log10(adjusted.to_numpy().clip(1e-300)) / np.log10(
        np.clip(smallest, 1e-300, 1e-4)
    )
    return 6 + (_LARGEST_DOT - 6) * np.sqrt(np.abs(strength))


def _wrapped(text: str, width: int, lines: int) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, width, max_lines=lines, placeholder=" …")))


def _tooltip(row: dict) -> str:
    return (
        f"<b>{_wrapped(row['gene_set'], 60, 3)}</b><br>"
        f"{row['n_overlap']} of {row['n_selected']:,} genes, {row['fold_enrichment']:.1f} times "
        f"the expected<br>adjusted p-value {row['p_adjusted']:.2g}<br>"
        f"{_wrapped(row['genes'], 60, 3)}"
    )
