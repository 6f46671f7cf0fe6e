"""What a set of synthetic samples shows."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, html

from steadycell.plots.generate import spread_plot
from steadycell.result import Result
from steadycell_ui.components.actions import does
from steadycell_ui.components.figures import figure_card
from steadycell_ui.components.layout import link_button, quiet
from steadycell_ui.results import explorer, table
from steadycell_ui.results.fetch import load_result

_TABLES = {"samples": "Samples", "genes": "Genes", "left_out": "Genes left out"}


def explanation(result: Result) -> Any:
    return quiet("Each synthetic sample holds your cells, in order, as if from another donor.")


def next_steps(job: Mapping[str, Any], result: Result) -> list[Any]:
    check = {"like": job["id"], "question": "validate"}
    return [
        dmc.Button("Download samples", **does("choose-samples", job["id"])),
        link_button("Check that the model fits", "/new", "light", **check),
    ]


def layout(job: Mapping[str, Any], result: Result, query: Mapping[str, str]) -> list[Any]:
    return [
        explorer.layout(job, query),
        html.Div(id="generate-plots", className="streamed"),
        table.layout(_TABLES, query),
    ]


@callback(Output("generate-plots", "children"), Input("result-id", "data"), State("job", "data"))
def show_spread(_: str, job: dict[str, Any]) -> Any:
    return figure_card("spread", spread_plot(load_result(job["id"])))
