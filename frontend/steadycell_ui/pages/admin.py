"""For administrators: disk, queue, workers and users."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, html

from steadycell_ui import wording
from steadycell_ui.browser import api, reload
from steadycell_ui.components.actions import (
    action,
    ask,
    close_dialog,
    does,
    first_field,
    show_dialog,
)
from steadycell_ui.components.fields import select
from steadycell_ui.components.layout import (
    Page,
    ask_again,
    card,
    empty,
    heading,
    menu,
    message,
    numbers,
    plain_table,
    quiet,
    shown_once,
    timer,
)


def page(_: Mapping[str, str]) -> Page:
    overview = api().overview()
    content = [
        heading("Server"),
        dmc.Stack(_load(overview), id="admin-load"),
        timer("admin-timer", 5000),
    ]
    if not api().health()["local"]:
        invite = dmc.Button("Invite a user", size="xs", **does("name-user"))
        content.append(card("Users", _users(overview["users"]), beside=invite))
    return Page("Server", dmc.Stack(content))


@callback(Output("admin-load", "children"), Input("admin-timer", "n_intervals"))
def refresh(ticks: int) -> list[Any]:
    ask_again("admin-timer", ticks)
    return _load(api().overview())


def _load(overview: Mapping[str, Any]) -> list[Any]:
    disk = overview["disk"]
    sizes = {
        "used by steadycell": wording.size(disk["used_bytes"]),
        "free": wording.size(disk["free_bytes"]),
        "in all": wording.size(disk["total_bytes"]),
    }
    queue = [
        [row[key] for key in ("owner", "kind", "running", "waiting")] for row in overview["queue"]
    ]
    workers = [
        [worker["name"], worker["doing"] or "idle", wording.ago(worker["seen_at"])]
        for worker in overview["workers"]
    ]
    no_worker = message("No worker is running, so nothing is read or analysed.", "error")
    return [
        card("Disk", numbers(sizes)),
        html.Div(
            [
                card(
                    "Queue",
                    plain_table(["User", "Work", "Running", "Waiting"], queue)
                    if queue
                    else empty("Nothing is waiting."),
                ),
                card(
                    "Workers",
                    plain_table(["Worker", "Doing", "Seen"], workers) if workers else no_worker,
                ),
            ],
            className="two",
        ),
    ]


def _users(users: list[dict[str, Any]]) -> html.Table:
    rows = []
    for user in users:
        quota = "" if user["quota_bytes"] is None else f" of {wording.size(user['quota_bytes'])}"
        state = "Disabled" if user["disabled"] else "Active" if user["has_password"] else "Invited"
        role = "Administrator" if user["admin"] else "User"
        actions = menu("⋯", _user_items(user), of=user["name"])
        rows.append([user["name"], role, state, wording.size(user["used_bytes"]) + quota, actions])
    return plain_table(["Name", "Role", "State", "Storage", ""], rows)


def _user_items(user: Mapping[str, Any]) -> list[Any]:
    def change(text: str, **changes: bool) -> dmc.MenuItem:
        return dmc.MenuItem(text, **does("change-user", {"user_id": user["id"], **changes}))

    items = [
        dmc.MenuItem("Make a password link", **does("reset-password", user["id"])),
        dmc.MenuItem("Set the storage quota…", **does("choose-quota", user)),
        change(
            "Make an ordinary user" if user["admin"] else "Make an administrator",
            admin=not user["admin"],
        ),
        change("Enable" if user["disabled"] else "Disable", disabled=not user["disabled"]),
    ]
    if user["disabled"]:
        items.append(dmc.MenuItem("Delete…", c="red.9", **does("confirm-delete-user", user)))
    return items


@action("name-user")
def name_user(_: None) -> None:
    role = select({"user": "User", "admin": "Administrator"}, "user", name="role", label="Role")
    ask("Invite a user", "invite", None, first_field("name", "User name"), role, confirm="Invite")


@action("invite")
def invite(_: None, name: str, role: str) -> None:
    _show_link(api().invite(name, admin=role == "admin"))
    reload()


@action("reset-password")
def reset_password(user: str) -> None:
    _show_link(api().reset_password(user))


def _show_link(made: Mapping[str, Any]) -> None:
    text = quiet(
        f"Send this to {made['user']['name']}, who chooses a password there. It works once."
    )
    show_dialog("Password link", text, shown_once("Link", made["url"]), size="lg")


@action("change-user")
def change_user(changes: dict[str, Any]) -> None:
    api().change_user(**changes)
    reload()


@action("choose-quota")
def choose_quota(user: dict[str, Any]) -> None:
    quota = dmc.NumberInput(
        name="gigabytes",
        label="Gigabytes",
        description="Leave it empty for the server's default.",
        value="" if user["quota_bytes"] is None else round(user["quota_bytes"] / 1e9, 3),
        allowNegative=False,
        hideControls=True,
    )
    ask(f"Storage for {user['name']}", "set-quota", user["id"], quota, confirm="Save")


@action("set-quota")
def set_quota(user: str, gigabytes: str) -> None:
    api().change_user(user, quota_bytes=round(float(gigabytes) * 1e9) if gigabytes else None)
    close_dialog()
    reload()


@action("confirm-delete-user")
def confirm_delete_user(user: dict[str, Any]) -> None:
    text = dmc.Text(
        [html.B(user["name"]), " and all their data sets and results will be deleted for good."]
    )
    ask("Delete this user?", "delete-user", user["id"], text, confirm="Delete", danger=True)


@action("delete-user")
def delete_user(user: str) -> None:
    api().delete_user(user)
    close_dialog()
    reload()
