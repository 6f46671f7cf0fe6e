"""The Dash application: its theme, the frame around every page, and what happens on an error."""

import logging

import dash_mantine_components as dmc
from dash import Dash, _dash_renderer, dcc, html
from flask import Flask

from steadycell.client import ApiError, Client
from steadycell.errors import InputError
from steadycell_ui import router
from steadycell_ui.browser import UNEXPECTED, notify, reload
from steadycell_ui.components import actions

_log = logging.getLogger(__name__)
# Room for a lasso round a million cells. Files never pass through a callback.
_LARGEST_CALLBACK_BYTES = 16 * 2**20

# Mantine needs React 19. Dash ships it, and defaults to 18.
_REACT = "19.2.4"
_BLUES = [
    *("#eaf4fb", "#d3e8f6", "#a6d0ed", "#74b5e1", "#459bd3"),
    *("#1c82c0", "#0068a3", "#005a8d", "#004b76", "#003c5f"),
]
_LABELS_ABOVE_HELP = {"inputWrapperOrder": ["label", "input", "description", "error"]}
_THEME = {
    "colors": {"blue": _BLUES},
    "primaryColor": "blue",
    "defaultRadius": "md",
    "respectReducedMotion": True,
    "fontFamily": "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif",
    "headings": {
        "fontWeight": "600",
        "sizes": {
            "h1": {"fontSize": "26px"},
            "h2": {"fontSize": "19px"},
            "h3": {"fontSize": "15px"},
        },
    },
    "components": {"InputWrapper": {"defaultProps": _LABELS_ABOVE_HELP}},
}
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="ROOT/assets/mark.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def create_app(api_url: str, root_path: str = "") -> Flask:
    """The WSGI application, for the server at `api_url` that users reach under `root_path`."""
    root_path = root_path.rstrip("/")
    _dash_renderer._set_react_version(_REACT)
    app = Dash(
        __package__,
        title="steadycell",
        update_title=None,
        index_string=_INDEX.replace("ROOT", root_path),
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{root_path}/",
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
        shared_storage=None,
        on_error=_show_error,
    )
    app.layout = _frame(root_path)
    app.server.config.update(
        CLIENT=Client(api_url), ROOT_PATH=root_path, MAX_CONTENT_LENGTH=_LARGEST_CALLBACK_BYTES
    )
    return app.server


def _frame(root_path: str) -> dmc.MantineProvider:
    bar = [
        dcc.Link("steadycell", href=f"{root_path}/", className="brand"),
        html.Nav(id="navigation"),
    ]
    return dmc.MantineProvider(
        [
            html.A("Skip to the content", href="#page", className="skip"),
            html.Header(html.Div(bar, className="bar-inside"), className="bar"),
            html.Main(id="page", tabIndex="-1"),
            dmc.NotificationContainer(id="notifications", position="bottom-right"),
            # Loads Plotly while the first page is fetched, and not when a plot is waiting.
            html.Div(dcc.Graph(), hidden=True),
            dcc.Store("call"),
            *router.stores(),
            *actions.frame(),
        ],
        theme=_THEME,
        forceColorScheme="light",
    )


def _show_error(error: Exception) -> None:
    if isinstance(error, ApiError) and error.status == 401:
        reload()
    elif isinstance(error, ApiError | InputError):
        notify(str(error), failed=True)
    else:
        _log.error("A dashboard callback failed", exc_info=error)
        notify(UNEXPECTED, failed=True)
