"""What the figures of `validate` share: panels, and a name and colour for each source."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from steadycell.plots.style import INK, PALETTE, styled

REAL, SYNTHETIC, BULK, OTHER = PALETTE[0], PALETTE[5], PALETTE[2], "#868E96"
GUIDE = {"color": INK, "width": 1, "dash": "dash"}
BARE_AXIS = {"showgrid": False, "showticklabels": False, "ticks": "", "showline": True}
GENERATORS = {
    "real": ("Real donors", REAL),
    "bulk": ("Bulk", BULK),
    "steadycell": ("steadycell", SYNTHETIC),
    "zinb_wave": ("ZINB-WaVE", OTHER),
    "gaussian_noise": ("Gaussian noise", OTHER),
    "subsampling": ("Subsampling", OTHER),
}


def panels(titles: Sequence[str], columns: int | None = None, **options: Any) -> go.Figure:
    """Titled panels, in one row unless `columns` says how many a row holds."""
    columns = columns or len(titles)
    figure = make_subplots(-(-len(titles) // columns), columns, subplot_titles=titles, **options)
    return figure.update_annotations(font_size=13)


def cell_at(position: int, columns: int) -> dict[str, int]:
    return {"row": position // columns + 1, "col": position % columns + 1}


def wide(figure: go.Figure, *, title: str, caption: str, height: int, **layout: Any) -> go.Figure:
    """Finish a figure that needs the page's full width."""
    layout = {"showlegend": False, "margin": {"t": 52}, **layout}
    styled(figure, title=title, caption=caption, height=height, **layout)
    return figure.update_layout(meta={**figure.layout.meta, "wide": True})


def by_generator(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each generator's label, colour and rows, in the table's order."""
    parts = table.groupby(["generator", "scale"], sort=False, dropna=False, observed=True)
    for (name, scale), rows in parts:
        label, colour = GENERATORS[name]
        yield label if np.isnan(scale) else f"{label}, λ = {scale:g}", colour, rows


def violin(values: pd.Series, name: str, colour: str, **trace: Any) -> go.Violin:
    return go.Violin(
        y=values.to_numpy(np.float32),
        name=name,
        line={"color": colour, "width": 1},
        box={"visible": True, "width": 0.15},
        spanmode="hard",
        width=0.85,
        hoverinfo="skip",
        **{"points": False, **trace},
    )


def against_diagonal(x: pd.Series, y: pd.Series, names: pd.Series, colour: str) -> list[Any]:
    """A point for each gene, and the line on which the two axes agree."""
    both = pd.concat([x, y])
    ends = [both[both > 0].min(), both.max()]
    points = go.Scattergl(
        x=x.to_numpy(np.float32),
        y=y.to_numpy(np.float32),
        text=names,
        mode="markers",
        marker={"size": 4, "opacity": 0.4, "color": colour},
        hovertemplate="%{text}: %{y:.3g} against %{x:.3g}<extra></extra>",
    )
    return [points, go.Scattergl(x=ends, y=ends, mode="lines", line=GUIDE, hoverinfo="skip")]


def metric_of(metrics: pd.DataFrame, name: str, scale: float) -> float:
    """One of steadycell's own measures."""
    return metrics.loc[(metrics["metric"] == name) & (metrics["scale"] == scale), "value"].item()
