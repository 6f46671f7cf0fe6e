"""A figure with its title, how to read it, and buttons that save it (`assets/figures.js`)."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from plotly.graph_objects import Figure

from steadycell_ui.components.layout import small_buttons

_HEIGHT = 380


def figure_card(
    name: str, figure: Figure, *, picks: str = "", wide: bool = False, framed: bool = True
) -> html.Figure:
    """`picks` is what a click on the figure selects, such as a gene (`assets/selection.js`)."""
    meta = figure.layout.meta
    height = figure.layout.height or _HEIGHT
    tools = [["zoom2d", "pan2d", *(["lasso2d"] if picks == "gene" else []), "resetScale2d"]]
    plot = graph({"figure": name, "picks": picks}, height, tools, figure=figure)
    head = [dmc.Title(meta["title"], order=3, flex=1), save_buttons(name, meta["title"])]
    return html.Figure(
        [dmc.Group(head, wrap="nowrap", align="start"), plot, html.Figcaption(meta["caption"])],
        className="figure" + " card" * framed + " wide" * (wide or meta.get("wide", False)),
        id=f"figure-{name}",
    )


def graph(name: str | dict, height: int, tools: list[list[str]], **props: Any) -> dcc.Graph:
    config: Any = {"displaylogo": False, "modeBarButtons": tools, "showTips": False}
    return dcc.Graph(id=name, config=config, responsive=True, style={"height": height}, **props)


def save_buttons(name: str, title: str) -> html.Div:
    def button(form: str) -> dict[str, str]:
        label = f"Save as {form}: {title}"
        return {"data-save-figure": form.lower(), "data-file-name": name, "aria-label": label}

    return small_buttons({form: button(form) for form in ("PNG", "SVG")})


def figure_grid(cards: list[Any]) -> html.Div:
    """Two across; one that would be left over takes the whole width."""
    halves = [card for card in cards if "wide" not in getattr(card, "className", "")]
    if len(halves) % 2:
        halves[-1].className += " wide"
    return html.Div(cards, className="two figures")
