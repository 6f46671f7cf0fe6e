"""Signing in, and choosing a password from an invitation or a reset link."""

from collections.abc import Mapping

import dash_mantine_components as dmc
from dash import ctx

from steadycell.client import ApiError
from steadycell.errors import InputError
from steadycell_ui.browser import api, go, reload
from steadycell_ui.components.actions import action, form, submit_button
from steadycell_ui.components.layout import Page, notice_page, quiet


def page() -> Page:
    """Shown in place of any page, which the user then gets at the same address."""
    if api().health()["local"]:
        return notice_page(
            "Open your link",
            "This server lets in only the link that it printed when it started. Find it in the "
            "terminal where you ran “steadycell serve”.",
        )
    fields = [
        dmc.TextInput(name="name", label="User name", autoComplete="username", required=True),
        password_field("password", "Password", "current-password"),
    ]
    signing_in = form("sign-in", None, *fields, buttons=[submit_button("Sign in", fullWidth=True)])
    hint = "No account, or forgot your password? Your administrator can send you a link."
    return notice_page("Sign in", signing_in, quiet(hint))


def password_page(query: Mapping[str, str]) -> Page:
    try:
        user = api().password_link_user(query.get("code", ""))
    except ApiError as error:
        return notice_page("This link does not work", str(error))
    fields = [
        dmc.TextInput(label="User name", value=user, readOnly=True, autoComplete="username"),
        *new_password_fields(),
    ]
    button = submit_button("Save and sign in", fullWidth=True)
    return notice_page(
        "Choose a password", form("set-password", query["code"], *fields, buttons=[button])
    )


def password_field(name: str, label: str, purpose: str) -> dmc.TextInput:
    secret = {"type": "password"}
    return dmc.TextInput(
        name=name, label=label, autoComplete=purpose, inputProps=secret, required=True
    )


def new_password_fields() -> list[dmc.TextInput]:
    return [
        password_field("password", "New password", "new-password"),
        password_field("again", "The same again", "new-password"),
    ]


def require_same(password: str, again: str) -> None:
    if password != again:
        raise InputError("The two passwords differ.")


@action("sign-in")
def sign_in(_: None, name: str, password: str) -> None:
    ctx.response.append_header("Set-Cookie", api().sign_in(name, password))
    reload()


@action("set-password")
def set_password(code: str, password: str, again: str) -> None:
    require_same(password, again)
    ctx.response.append_header("Set-Cookie", api().set_password(code, password))
    go("/")


@action("sign-out")
def sign_out(_: None) -> None:
    ctx.response.append_header("Set-Cookie", api().sign_out())
    go("/")
