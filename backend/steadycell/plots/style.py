"""The look that all figures share."""

import html
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe set, then Paul Tol's muted one.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"),
    *("#882255", "#44AA99", "#AA4499", "#117733", "#DDCC77", "#CC6677", "#88CCEE", "#444444"),
)
MUTED = "#BFC5CC"
INK = "#212529"
VERDICT_COLOURS = {
    "stable": "#0072B2",
    "sensitive": "#E69F00",
    "undecided": "#7B6FA8",
    "not significant": MUTED,
}
SEQUENTIAL = "Viridis"

_AXIS = {
    "gridcolor": "#ECEFF2",
    "linecolor": "#868E96",
    "ticks": "outside",
    "automargin": True,
    "title": {"font": {"size": 14}, "standoff": 8},
}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 50, "r": 16, "t": 36, "b": 44},
        "xaxis": {**_AXIS, "zeroline": False},
        "yaxis": {**_AXIS, "zeroline": False},
        "legend": {"itemsizing": "constant"},
        "hovermode": "closest",
    }
)


def styled(figure: go.Figure, *, title: str, caption: str, **layout: Any) -> go.Figure:
    """Finish a figure. Pages and the report show `layout.meta`'s title and caption beside it.

    The caption tells a biologist how to read the plot.
    """
    meta = {"title": title, "caption": caption}
    return figure.update_layout(template=TEMPLATE, meta=meta, uirevision="keep", **layout)


def plain(text: object) -> str:
    """A user's text for a label or tooltip, where Plotly would otherwise draw tags and links."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]
