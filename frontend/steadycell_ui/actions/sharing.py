"""Sharing a result or a data set with named users or by a read-only link."""

from typing import Any

import dash_mantine_components as dmc

from steadycell.client.accounts import Shareable
from steadycell_ui import wording
from steadycell_ui.browser import api
from steadycell_ui.components.actions import action, does, form, show_dialog, submit_button
from steadycell_ui.components.layout import plain_table, quiet, shown_once

Target = tuple[Shareable, str]
_WHAT_THEY_GET = {
    "jobs": "They can see the result and download all that it offers, the analysed cells included. "
    "They cannot change it.",
    "datasets": "They can see the data set, and users can analyse it. They cannot change it.",
}


@action("show-shares")
def show_shares(target: Target, link: str | None = None) -> None:
    rows = [
        [
            share["user"] or "Anyone with the link",
            wording.ago(share["created_at"]),
            dmc.Button(
                "Revoke",
                variant="subtle",
                size="compact-sm",
                **does("revoke-share", [*target, share["id"]]),
            ),
        ]
        for share in api().shares(*target)
    ]
    parts: list[Any] = [quiet(_WHAT_THEY_GET[target[0]])]
    if api().health()["local"]:
        parts.append(
            quiet(
                "This server runs on your own computer, so a link works only here. "
                "To send a result to someone, download its report."
            )
        )
    else:
        user = dmc.TextInput(
            name="user", label="With another user", placeholder="Their user name", required=True
        )
        parts.append(form("share", target, user, buttons=[submit_button("Share with this user")]))
    parts.append(
        shown_once("Read-only link", link)
        if link
        else dmc.Button("Make a read-only link", variant="default", **does("share", target))
    )
    parts.append(
        plain_table(["Shared with", "Since", ""], rows)
        if rows
        else quiet("Only you can see it now.")
    )
    show_dialog("Share", *parts, size="lg")


@action("share")
def share(target: Target, user: str | None = None) -> None:
    show_shares(target, api().share(*target, user)["url"])


@action("revoke-share")
def revoke_share(target: tuple[Shareable, str, str]) -> None:
    api().revoke_share(*target)
    show_shares((target[0], target[1]))
