"""The browser that a callback serves: its credentials, its addresses, and what to tell it."""

from time import time_ns
from typing import Any
from urllib.parse import urlencode

from dash import Input, Output, State, clientside_callback, set_props
from flask import current_app, request

from steadycell.client import ApiError, Client

UNEXPECTED = (
    "Something went wrong in steadycell itself. Your data and results are safe. Reload the page; "
    "if it happens again, the server's log has the details."
)


def api() -> Client:
    return current_app.config["CLIENT"].for_browser(request.headers.get("Cookie"))


def visitor() -> dict[str, Any] | None:
    """The user, or None for a stranger or the holder of a read-only link."""
    try:
        return api().me()
    except ApiError as error:
        if error.status != 401:
            raise
        return None


def url(path: str, **query: object) -> str:
    """The address of a page or an API route, under the server's sub-path."""
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return current_app.config["ROOT_PATH"] + path + (f"?{given}" if given else "")


def go(path: str, **query: object) -> None:
    _call("go", url(path, **query))


def reload() -> None:
    """Draw the current page again."""
    _call("reload")


def download(path: str, **query: object) -> None:
    _call("download", url(path, **query))


def follow(job: dict) -> None:
    """Have the result page listen to its job again, after a change that makes it run."""
    _call("follow", {"id": job["id"], "status": "running"})


def notify(message: str, *, failed: bool = False, stays: bool = False) -> None:
    notification = {
        "action": "show",
        "id": message,
        "message": message,
        "color": "red" if failed else "blue",
        "autoClose": False if failed or stays else 6000,
        "closeButtonProps": {"aria-label": "Dismiss"},
    }
    set_props("notifications", {"sendNotifications": [notification]})


def keep_in_address(**inputs: Input) -> None:
    """Write each value into the address bar under its name, whenever one changes."""
    names = ", ".join(inputs)
    script = f"({names}) => {{ steadycell.remember({{ {names} }}); }}"
    clientside_callback(script, *inputs.values(), prevent_initial_call=True)


def in_turn(element: str, *inputs: Input) -> list[Input | State]:
    """Dependencies for a callback that redraws `element` when `inputs` change: at once if it is
    on the screen, else when the rest of the page has been drawn.

    The callback gets one extra argument first, and the layout needs the store `{element}-turn`.
    """
    turn = f"{element}-turn"
    clientside_callback(f"() => steadycell.turnOf('{element}')", Output(turn, "data"), *inputs)
    return [Input(turn, "data"), *(State(i.component_id, i.component_property) for i in inputs)]


def _call(function: str, argument: object = None) -> None:
    """Run one of the functions in `assets`; the time makes a repeated call count as a change."""
    set_props("call", {"data": {"name": function, "argument": argument, "time": time_ns()}})


clientside_callback(
    "({ name, argument }) => { steadycell[name](argument); }",
    Input("call", "data"),
    prevent_initial_call=True,
)
