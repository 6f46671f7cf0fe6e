"""The user's storage, API tokens and password."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from steadycell_ui import wording
from steadycell_ui.browser import api, notify, reload, url
from steadycell_ui.components.actions import (
    action,
    ask,
    close_dialog,
    does,
    first_field,
    show_dialog,
)
from steadycell_ui.components.layout import Page, card, heading, plain_table, quiet, shown_once
from steadycell_ui.pages.sign_in import new_password_fields, password_field, require_same


def page(_: Mapping[str, str]) -> Page:
    user = api().me()
    change = dmc.Button("Change password", variant="default", **does("choose-password"))
    content = [
        heading("Account", user["name"], *([change] if user["has_password"] else [])),
        card("Storage", *_storage(user)),
        card(
            "API tokens",
            quiet(["A token lets a script do all that you can do here. See the ", _docs(), "."]),
            _tokens(),
            beside=dmc.Button("New token", variant="default", size="xs", **does("name-token")),
        ),
    ]
    return Page("Account", dmc.Stack(content, className="narrow"))


def _storage(user: Mapping[str, Any]) -> list[Any]:
    used, quota = wording.size(user["used_bytes"]), user["quota_bytes"]
    if quota is None:
        return [dmc.Text(f"{used} in use, with no limit.", size="sm")]
    share = min(100, 100 * user["used_bytes"] / max(quota, 1))
    text = f"{used} of {wording.size(quota)} in use. Deleting data sets or results makes room."
    return [
        dmc.Progress(value=share, **{"aria-label": "Storage in use"}),
        dmc.Text(text, size="sm"),
    ]


def _docs() -> html.A:
    return html.A("description of the API", href=url("/api/v1/docs"))


def _tokens() -> Any:
    rows = [
        [
            token["name"],
            wording.ago(token["created_at"]),
            dmc.Button(
                "Revoke", variant="subtle", size="compact-sm", **does("revoke-token", token["id"])
            ),
        ]
        for token in api().tokens()
    ]
    return plain_table(["Name", "Made", ""], rows) if rows else None


@action("name-token")
def name_token(_: None) -> None:
    name = first_field("name", "What is it for?", placeholder="My laptop")
    ask("New token", "create-token", None, name, confirm="Make the token")


@action("create-token")
def create_token(_: None, name: str) -> None:
    show_dialog("Your new token", shown_once("Token", api().create_token(name)["token"]), size="lg")
    reload()


@action("revoke-token")
def revoke_token(token: str) -> None:
    api().revoke_token(token)
    reload()


@action("choose-password")
def choose_password(_: None) -> None:
    fields = [
        password_field("current", "Current password", "current-password"),
        *new_password_fields(),
    ]
    ask("Change password", "change-password", None, *fields, confirm="Change")


@action("change-password")
def change_password(_: None, current: str, password: str, again: str) -> None:
    require_same(password, again)
    api().change_password(current, password)
    close_dialog()
    notify("Your password is changed, and your other browsers are signed out.")
