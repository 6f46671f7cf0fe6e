"""Cells in a UMAP, coloured by a label or a quantity."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from steadycell.plots.style import INK, MUTED, PALETTE, SEQUENTIAL, colour, plain, styled

# Plotly works out a colour for each point in JavaScript, which is slow for 100,000 of them.
# A few layers of one colour each draw at once, and put the high values on top.
_SHADES = 24
_LONGEST_LEGEND_NAME = 28
_MOST_NAMES_ON_MAP = 60


def umap_figure(
    embedding: pd.DataFrame,
    values: pd.Series | None,
    *,
    title: str,
    caption: str = "",
    colours: Mapping[str, str] | None = None,
    limits: tuple[float, float] | None = None,
) -> go.Figure:
    """Draw `embedding` (cell, x, y), coloured by `values`, which are in its row order.

    The name of `values` titles the legend. `colours` fixes the colours of labels, and `limits`
    the ends of a quantity's colour scale. Each point's `customdata` is its row.
    """
    xy = embedding[["x", "y"]].to_numpy(np.float32)
    name = "" if values is None or values.name is None else plain(values.name)
    annotations: list[dict] = []
    if values is None:
        traces = [_layer(xy, np.arange(len(xy)), colour(0), "Cells", showlegend=False)]
    elif pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        traces = _shaded(xy, values.to_numpy(float, na_value=np.nan), name, limits)
    else:
        labels = pd.Categorical(values)
        traces = _labelled(xy, labels, colours or {})
        annotations = _names_on_map(xy, labels)
    axis = {"showgrid": False, "showticklabels": False, "ticks": "", "showline": True}
    return styled(
        go.Figure(traces),
        title=title,
        caption=caption,
        xaxis={**axis, "title": {"text": "UMAP 1", "standoff": 6}},
        yaxis={**axis, "title": {"text": "UMAP 2", "standoff": 6}},
        legend={"title": {"text": name}, "font": {"size": 12}},
        annotations=annotations,
    )


def _layer(xy: np.ndarray, rows: np.ndarray, fill: str, name: str, **trace: object) -> dict:
    size = float(np.clip(260 / np.sqrt(max(len(xy), 1)), 2, 7))
    return {
        "type": "scattergl",
        "mode": "markers",
        "x": xy[rows, 0],
        "y": xy[rows, 1],
        "customdata": rows.astype(np.int32),
        "marker": {"color": fill, "size": size},
        "name": name,
        "hovertemplate": f"{name}<extra></extra>",
        **trace,
    }


def _labelled(xy: np.ndarray, labels: pd.Categorical, colours: Mapping[str, str]) -> list[dict]:
    traces = []
    if (unlabelled := np.flatnonzero(labels.codes < 0)).size:
        traces.append(_layer(xy, unlabelled, MUTED, "No label", showlegend=True, legendrank=1001))
    for code, level in enumerate(map(str, labels.categories)):
        if (rows := np.flatnonzero(labels.codes == code)).size:
            fill = colours.get(level, colour(code))
            layer = _layer(xy, rows, fill, plain(level), showlegend=True)
            traces.append(layer | {"name": plain(_shortened(level))})
    return traces


def _names_on_map(xy: np.ndarray, labels: pd.Categorical) -> list[dict]:
    """Short names, such as cluster numbers, and any names once the palette has to repeat."""
    levels = [str(level) for level in labels.categories]
    short = all(len(level) <= 2 for level in levels)
    if len(levels) > _MOST_NAMES_ON_MAP or not (short or len(levels) > len(PALETTE)):
        return []
    centres = pd.DataFrame(xy).groupby(labels.codes).median().drop(index=-1, errors="ignore")
    return [
        {
            "x": float(x),
            "y": float(y),
            "text": plain(_shortened(levels[code])),
            "showarrow": False,
            "font": {"size": 12, "color": INK},
            "bgcolor": "rgba(255, 255, 255, 0.75)",
        }
        for code, x, y in centres.itertuples()
    ]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LEGEND_NAME else name[: _LONGEST_LEGEND_NAME - 1] + "…"


def _shaded(
    xy: np.ndarray, values: np.ndarray, name: str, limits: tuple[float, float] | None
) -> list[dict]:
    known = np.isfinite(values)
    low, high = limits or ((values[known].min(), values[known].max()) if known.any() else (0, 1))
    high = high if high > low else low + 1
    edges = np.linspace(low, high, _SHADES + 1)
    shade = np.where(known, np.digitize(values, edges[1:-1]), -1)
    fills = sample_colorscale(SEQUENTIAL, _SHADES)
    traces = []
    for step in np.unique(shade):
        rows = np.flatnonzero(shade == step)
        if step < 0:
            traces.append(_layer(xy, rows, MUTED, "No value", showlegend=False))
        else:
            least, most = (f"{value:.3g}" for value in (values[rows].min(), values[rows].max()))
            span = least if least == most else f"{least} to {most}"
            traces.append(_layer(xy, rows, fills[step], span, showlegend=False))
    bar = {"title": {"text": name, "side": "right"}, "thickness": 12, "outlinewidth": 0, "len": 0.8}
    scale = {"color": [low], "cmin": low, "cmax": high, "colorscale": SEQUENTIAL, "colorbar": bar}
    key = {"type": "scatter", "x": [None], "y": [None], "mode": "markers", "marker": scale}
    return [*traces, key | {"showlegend": False, "hoverinfo": "skip"}]
