"""From the address to a page. `assets/navigation.js` keeps the store `route` up to date."""

import re
from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, clientside_callback, dcc, html, remount

from steadycell.client import ApiError
from steadycell_ui.browser import api, url, visitor
from steadycell_ui.components.actions import does
from steadycell_ui.components.layout import Page, link_button, notice_page
from steadycell_ui.pages import account, admin, dataset, home, job, new, references, sign_in

_PAGES: dict[str, Callable[..., Page]] = {
    "": home.page,
    "/new": new.page,
    r"/jobs/([\w-]+)": job.page,
    r"/datasets/([\w-]+)": dataset.page,
    "/references": references.page,
    "/bulk-check": references.check_page,
    "/account": account.page,
    "/admin": admin.page,
    "/password": sign_in.password_page,
}


def stores() -> list[dcc.Store]:
    return [dcc.Store("started", data=True), dcc.Store("route"), dcc.Store("title")]


clientside_callback("() => steadycell.route()", Output("route", "data"), Input("started", "data"))
clientside_callback(
    "(title) => { steadycell.arrive(title); }", Input("title", "data"), prevent_initial_call=True
)


@callback(
    Output("page", "children"),
    Output("navigation", "children"),
    Output("title", "data"),
    Input("route", "data"),
    prevent_initial_call=True,
)
def show_page(route: dict[str, Any]) -> tuple:
    path = route["path"].removeprefix(url("")).rstrip("/")
    user = None
    try:
        user = visitor()
        page = _page(path, route["query"])
    except ApiError as error:
        page = _refusal(error, user)
    return remount(html.Div(page.content)), _navigation(path, user), page.title


def _page(path: str, query: dict[str, str]) -> Page:
    for pattern, page in _PAGES.items():
        if match := re.fullmatch(pattern, path):
            return page(*match.groups(), query)
    return notice_page("There is no such page", "Check the address.", link_button("Home", "/"))


def _refusal(error: ApiError, user: dict[str, Any] | None) -> Page:
    if user is None and error.status in (401, 404):
        return sign_in.page()
    if error.status == 404:
        text = "It may have been deleted, or its owner has not shared it with you."
        return notice_page("This is not here", text, link_button("Home", "/"))
    return notice_page("This page cannot be shown", str(error), link_button("Home", "/"))


def _navigation(path: str, user: dict[str, Any] | None) -> list:
    if user is None:
        return []
    local = api().health()["local"]
    tabs = {"": "Home", "/new": "New analysis", "/references": "References", "/account": "Account"}
    if user["admin"]:
        tabs["/admin"] = "Server"
    links = [
        dmc.Anchor(
            title,
            href=url(to or "/"),
            unstyled=True,
            className="section-link",
            **({"aria-current": "page"} if to == path else {}),
        )
        for to, title in tabs.items()
    ]
    if local:
        return links
    return [
        *links,
        html.Span(user["name"], className="quiet user"),
        dmc.Button("Sign out", variant="subtle", size="compact-sm", **does("sign-out")),
    ]
