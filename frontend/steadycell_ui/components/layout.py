"""Headings, cards, messages and simple tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import dash_mantine_components as dmc
from dash import dcc, html, set_props

from steadycell_ui.browser import url

Tone = Literal["good", "info", "warning", "error"]


class Page(NamedTuple):
    title: str
    content: Any


def heading(title: str, subtitle: Any = None, *buttons: Any) -> dmc.Group:
    text = [dmc.Title(title, order=1), quiet(subtitle) if subtitle else None]
    return dmc.Group(
        [dmc.Box(text, flex="1 1 340px", miw=0), dmc.Group([*buttons], gap="xs")],
        align="flex-start",
    )


def card(title: Any, *children: Any, beside: Any = None, **props: Any) -> html.Section:
    head = dmc.Group([dmc.Title(title, order=2), beside], justify="space-between", gap="xs")
    return html.Section(dmc.Stack([head, *children], gap="sm"), className="card", **props)


def notice_page(title: str, *content: Any) -> Page:
    body = [dmc.Text(part) if isinstance(part, str) else part for part in content]
    box = dmc.Stack([dmc.Title(title, order=1), *body], className="card", maw=460, mx="auto", mt=48)
    return Page(title, box)


def quiet(text: Any, **props: Any) -> html.P:
    return html.P(text, className="quiet", **props)


def empty(text: Any) -> html.Div:
    return html.Div(text, className="empty")


def working(text: str) -> dmc.Group:
    return dmc.Group([dmc.Loader(size="xs"), quiet(text)], gap="xs", wrap="nowrap")


def message(content: Any, tone: Tone, title: str | None = None) -> html.Div:
    parts = [html.Strong(title) if title else None, html.Div(content) if content else None]
    return html.Div(parts, className=f"message {tone}", role="alert" if tone == "error" else None)


def bullets(lines: Iterable[Any]) -> html.Ul:
    return html.Ul([html.Li(line) for line in lines], className="bullets prose")


def numbers(values: Mapping[str, str]) -> html.Dl:
    pairs = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in values.items()]
    return html.Dl(pairs, className="numbers")


def dot(colour: str) -> html.Span:
    return html.Span(className="dot", style={"background": colour})


def link(text: Any, path: str, **query: object) -> dmc.Anchor:
    return dmc.Anchor(text, href=url(path, **query), inherit=True, underline="always")


def link_button(text: str, path: str, variant: str = "filled", **query: object) -> dmc.Anchor:
    return dmc.Anchor(text, href=url(path, **query), unstyled=True, className=f"button {variant}")


def menu(title: str, items: Sequence[Any], *, of: str | None = None) -> dmc.Menu:
    """`of` names the row that the menu belongs to, for a screen reader."""
    # Mantine marks the target's wrapper as what opens the menu, so the wrapper is the button.
    button = {"component": "button", "type": "button", "className": "opens-menu"}
    if of is not None:
        button |= {"className": "opens-menu of-row", "aria-label": f"Actions for {of}"}
    target = dmc.MenuTarget(html.Span(title), boxWrapperProps=button)
    return dmc.Menu([target, dmc.MenuDropdown([*items])], position="bottom-end", shadow="md")


def plain_table(
    head: Sequence[str], rows: Iterable[Sequence[Any]], widths: Sequence[int | None] = ()
) -> html.Table:
    """The last title may be empty, for a column of buttons."""
    titles = [
        html.Th(title or html.Span("Actions", className="unseen"), style={"width": width})
        for title, width in zip_longest(head, widths)
    ]
    body = [html.Tr([html.Td(cell) for cell in row]) for row in rows]
    return html.Table(
        [html.Thead(html.Tr(titles)), html.Tbody(body)],
        className="plain" if head[-1] else "plain with-actions",
    )


def small_buttons(buttons: Mapping[str, Mapping[str, Any]]) -> html.Div:
    """A row of quiet buttons, each given by its text and its attributes."""
    row = [html.Button(text, **attributes) for text, attributes in buttons.items()]
    return html.Div(row, className="small-buttons")


def shown_once(label: str, secret: str) -> dmc.Group:
    """A link or token of which the server keeps only a hash."""
    box = dmc.TextInput(
        label=label,
        value=secret,
        readOnly=True,
        description="Copy it now: it is shown only this once.",
        flex=1,
    )
    copy = dmc.CopyButton("Copy", value=secret, copiedChildren="Copied", mt=25)
    return dmc.Group([box, copy], align="flex-start", gap="xs")


def folded(title: str, content: Any, **props: Any) -> html.Details:
    return html.Details([html.Summary(title), content], className="folded", **props)


def store(name: str, data: Any) -> dcc.Store:
    """A store that is given None reports a change as it appears, which sets callbacks off."""
    return dcc.Store(name) if data is None else dcc.Store(name, data=data)


def timer(name: str | dict, milliseconds: int = 500) -> dcc.Interval:
    """Ticks once each time that `ask_again` is called, so a slow callback is never overtaken."""
    return dcc.Interval(name, interval=milliseconds, n_intervals=0, max_intervals=0)


def ask_again(name: str | dict, ticks: int) -> None:
    set_props(name, {"max_intervals": ticks + 1})
