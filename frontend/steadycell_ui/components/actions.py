"""Buttons, forms and the one dialog, all served by one callback.

A function marked `@action("name")` runs when an element with `does("name", target)` is clicked,
or such a form is sent. It gets the target, and a form's fields as keyword arguments. A refusal
shows in the form, and on `PendingError` the browser asks again (`assets/actions.js`).
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import dash_mantine_components as dmc
from dash import Input, Output, callback, clientside_callback, dcc, html, remount, set_props

from steadycell.client import ApiError, PendingError
from steadycell.errors import InputError

Action = TypeVar("Action", bound=Callable[..., None])
ACTIONS: dict[str, Callable[..., None]] = {}


def action(name: str) -> Callable[[Action], Action]:
    def register(function: Action) -> Action:
        ACTIONS[name] = function
        return function

    return register


def does(name: str, target: Any = None) -> dict[str, Any]:
    return {"data-action": name, "data-target": json.dumps(target)}


def form(name: str, target: Any, *fields: Any, buttons: list[Any]) -> html.Form:
    error = html.Div(role="alert", className="form-error")
    content = dmc.Stack([*fields, error, dmc.Group(buttons, justify="flex-end", gap="xs")])
    return html.Form(content, **does(name, target))


def submit_button(text: str, **props: Any) -> dmc.Button:
    return dmc.Button(text, buttonProps={"type": "submit"}, **props)


def first_field(name: str, label: str, value: str = "", **props: Any) -> dmc.TextInput:
    """A required text that has the keyboard when its dialog opens."""
    props["data-autofocus"] = True
    return dmc.TextInput(name=name, label=label, value=value, required=True, **props)


def show_dialog(title: str, *content: Any, size: str = "md") -> None:
    children = remount(dmc.Stack([*content], className="wraps"))
    set_props("dialog", {"title": title, "children": children, "size": size, "opened": True})


def ask(
    title: str, name: str, target: Any, *fields: Any, confirm: str, danger: bool = False
) -> None:
    """Open a dialog whose form runs the action `name`."""
    buttons = [
        dmc.Button("Cancel", variant="default", **{"data-close-dialog": ""}),
        submit_button(confirm, color="red.9" if danger else None),
    ]
    show_dialog(title, form(name, target, *fields, buttons=buttons), size="lg")


def close_dialog() -> None:
    set_props("dialog", {"opened": False})


def frame() -> list[Any]:
    dialog = dmc.Modal(id="dialog", closeButtonProps={"aria-label": "Close"}, opened=False)
    return [dialog, dcc.Store("action"), dcc.Store("outcome"), dcc.Store("acting")]


@callback(
    Output("outcome", "data"),
    Input("action", "data"),
    running=[(Output("acting", "data"), True, False)],
    prevent_initial_call=True,
)
def run(request: dict[str, Any]) -> dict[str, Any]:
    outcome = {"serial": request["serial"]}
    try:
        ACTIONS[request["name"]](request["target"], **request["values"])
    except PendingError:
        return outcome | {"pending": True}
    except (ApiError, InputError) as error:
        return outcome | {"error": str(error)}
    return outcome


clientside_callback(
    "(outcome, acting) => { steadycell.settle(outcome, acting); }",
    Input("outcome", "data"),
    Input("acting", "data"),
    prevent_initial_call=True,
)
