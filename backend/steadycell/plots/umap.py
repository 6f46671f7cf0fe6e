"""Cells in a UMAP, coloured by a label or a quantity."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from steadycell.plots.style import INK, MUTED, PALETTE, SEQUENTIAL, colour, plain, styled

# Plotly works out a colour for each point in JavaScript, which is slow for 100,000 of them.
# A few layers of one colour each draw at once, and put the unusual values on top.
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
    traces, annotations = _panel(embedding, values, colours, limits)
    return styled(
        go.Figure(traces),
        title=title,
        caption=caption,
        xaxis=_axis("UMAP 1"),
        yaxis=_axis("UMAP 2"),
        legend=_legend(values),
        annotations=annotations,
    )


def umap_pair(
    real: pd.DataFrame,
    synthetic: pd.DataFrame | None,
    values: pd.Series | None,
    synthetic_values: pd.Series | None,
    *,
    names: tuple[str, str],
    title: str,
    caption: str = "",
    limits: tuple[float, float] | None = None,
) -> go.Figure:
    """Real and synthetic cells in two panels that share their zoom, legend and colour scale.

    The second panel stays empty without `synthetic`.
    """
    if limits is None and _is_quantity(values):
        both = pd.concat([values, synthetic_values])
        limits = (both.min(), both.max()) if both.notna().any() else None
    traces, annotations = _panel(real, values, None, limits)
    if synthetic is not None:
        beside, _ = _panel(synthetic, synthetic_values, None, limits)
        second = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
        traces += [trace | second for trace in beside if trace["type"] == "scattergl"]
    heading = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    headings = [
        {**heading, "x": x, "xanchor": "left", "text": f"<b>{plain(name)}</b>"}
        for x, name in zip((0, 0.52), names, strict=True)
    ]
    return styled(
        go.Figure(traces),
        title=title,
        caption=caption,
        xaxis=_axis("UMAP 1", domain=[0, 0.48]),
        yaxis=_axis("UMAP 2"),
        xaxis2=_axis("UMAP 1", domain=[0.52, 1], matches="x", anchor="y2"),
        yaxis2=_axis("", matches="y", anchor="x2"),
        legend=_legend(values),
        annotations=[*annotations, *headings],
    )


def _panel(
    embedding: pd.DataFrame,
    values: pd.Series | None,
    colours: Mapping[str, str] | None,
    limits: tuple[float, float] | None,
) -> tuple[list[dict], list[dict]]:
    """The traces and the names written on the map."""
    xy = embedding[["x", "y"]].to_numpy(np.float32)
    if values is None:
        return [_layer(xy, np.arange(len(xy)), colour(0), "Cells", showlegend=False)], []
    if _is_quantity(values):
        return _shaded(xy, values.to_numpy(float, na_value=np.nan), _name(values), limits), []
    labels = pd.Categorical(values)
    return _labelled(xy, labels, colours or {}), _names_on_map(xy, labels)


def _is_quantity(values: pd.Series | None) -> bool:
    return values is not None and values.dtype.kind in "iuf"


def _name(values: pd.Series | None) -> str:
    return "" if values is None or values.name is None else plain(values.name)


def _legend(values: pd.Series | None) -> dict:
    return {"title": {"text": _name(values)}, "font": {"size": 12}, "tracegroupgap": 0}


def _axis(title: str, **placement: object) -> dict:
    bare = {"showgrid": False, "showticklabels": False, "ticks": "", "showline": True}
    return {**bare, "title": {"text": title, "standoff": 6}, **placement}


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
        "legendgroup": name,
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
            "font": {"size": 13, "color": INK, "weight": 600},
            "bgcolor": "rgba(255, 255, 255, 0.85)",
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
    usual = np.median(shade[known]) if known.any() else 0
    for step in sorted(np.unique(shade), key=lambda step: (step >= 0, abs(step - usual))):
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
