"""The UMAP of a result's cells, beside any synthetic sample."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import (
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    dcc,
    html,
    no_update,
)

from steadycell.analyses.parameters import MAX_SAMPLES
from steadycell.client import ApiError, PendingError
from steadycell_ui.browser import api, in_turn, keep_in_address
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import select
from steadycell_ui.components.figures import graph, save_buttons
from steadycell_ui.components.layout import ask_again, message, quiet, small_buttons, timer, working
from steadycell_ui.results import colouring
from steadycell_ui.results.cell_map import CellMap, MapView
from steadycell_ui.results.fetch import load_result
from steadycell_ui.results.selection import picks

_TITLE = "Your cells"
_SCALES = (0, 0.5, 1, 2)
_MAP = "Each dot is a cell, and similar cells lie close together (UMAP)."
_PAIR = (
    " On the right are the same cells in a synthetic sample, placed in the same map. λ scales the "
    "variation between donors: 0 sequences the same donor again, 1 adds as much as the bulk "
    "shows, 2 is a stress test."
)
_LASSO = " Choose the lasso above the map to draw round cells and save them as a group."


def layout(job: Mapping[str, Any], query: Mapping[str, str]) -> html.Figure:
    scale = job["parameters"].get("scale")
    scales = [f"{value:g}" for value in sorted({*_SCALES, scale or 0})]
    gene = query.get("gene")
    colours = [query["colour"]] if "colour" in query else []
    synthetic = [
        dmc.NumberInput(
            id="umap-sample",
            label="Synthetic sample",
            value=int(query["sample"]) if query.get("sample", "").isdecimal() else 1,
            min=1,
            max=MAX_SAMPLES,
            allowDecimal=False,
            debounce=200,
            w=150,
        ),
        dmc.InputWrapper(
            dmc.SegmentedControl(
                id="umap-scale",
                data=scales,
                value=query["scale"] if query.get("scale") in scales else f"{scale or 0:g}",
                display="flex",
                w=190,
                **{"aria-label": "Variation (λ)"},
            ),
            label="Variation (λ)",
            labelElement="div",
        ),
    ]
    controls = [
        select(colours, query.get("colour"), id="umap-colour", label="Colour by", w=200),
        select(
            [gene] if gene else [],
            gene,
            id="umap-gene",
            label="Show a gene",
            placeholder="Type its name",
            searchable=True,
            clearable=True,
            w=170,
        ),
        dmc.Group(synthetic, gap="sm", align="flex-end", display="none" if scale is None else None),
    ]
    can_save = job["access"] == "owner" and not job["cells_b"]
    tools = [["zoom2d", "pan2d", *(["lasso2d"] if can_save else []), "resetScale2d"]]
    save = dmc.Button(id="umap-save", size="xs", display="none", **does("name-lassoed-cells"))
    veil = html.Div(working("Opening the map…"), id="umap-veil", className="veil")
    return html.Figure(
        [
            dmc.Group([dmc.Title(_TITLE, order=2, flex=1), save_buttons("umap", _TITLE)]),
            dmc.Group(controls, gap="sm", align="flex-end"),
            html.Div([graph("umap", 480, tools), veil], className="veiled"),
            dmc.Group([save, html.Div(id="umap-note", role="status")], mih=30),
            html.Figcaption(_MAP + _PAIR * (scale is not None) + _LASSO * can_save),
            timer("umap-timer"),
            dcc.Store("umap-drawn"),
            dcc.Store("umap-turn"),
        ],
        className="card figure",
        id="figure-umap",
    )


@callback(
    Output("umap-gene", "data"),
    Input("umap-gene", "searchValue"),
    State("umap-gene", "value"),
    State("job", "data"),
    prevent_initial_call=True,
)
def suggest_genes(typed: str | None, chosen: str | None, job: dict[str, Any]) -> Any:
    if not typed or typed == chosen:
        return no_update
    matches = api().job_genes(job["id"], typed, limit=20)
    return list(dict.fromkeys([*matches, *([chosen] if chosen else [])]))


@callback(
    Output("umap", "figure"),
    Output("umap-drawn", "data"),
    Output("umap-veil", "children"),
    Output("umap-note", "children"),
    *in_turn(
        "umap",
        Input("umap-colour", "value"),
        Input("picked-gene", "data"),
        Input("picked-cluster", "data"),
        Input("umap-sample", "value"),
        Input("umap-scale", "value"),
        Input("result-id", "data"),
        Input("umap-timer", "n_intervals"),
    ),
    State("umap-drawn", "data"),
    State("job", "data"),
)
def draw(
    _turn: int,
    colour: str | None,
    gene: str | None,
    cluster: str | None,
    sample: int | str,
    scale: str,
    result_id: str,
    ticks: int,
    drawn: dict[str, Any] | None,
    job: dict[str, Any],
) -> tuple:
    newly_picked = gene != drawn["gene"] if drawn else colour is None
    wanted = "gene" if gene and newly_picked else colour
    try:
        result = load_result(job["id"])
        offered = colouring.choices(job, result, gene)
        known = [item["value"] for group in offered for item in group["items"]]
        chosen = wanted if wanted in known else next(iter(known), None)
        view = MapView(chosen, gene, cluster, max(int(sample or 1), 1), float(scale))
        cells = CellMap.fetch(job, result, view, new_gene=bool(drawn) and newly_picked)
    except PendingError:
        ask_again("umap-timer", ticks)
        text = "Laying out the map of your cells. The other results do not wait for it."
        return no_update, no_update, no_update if drawn else working(text), None
    except ApiError as error:
        failure = message(str(error), "error")
        return no_update, no_update, *((no_update, failure) if drawn else (failure, None))

    if cells.pending:
        ask_again("umap-timer", ticks)
    state = view._asdict() | {
        "result": result_id if str(chosen).startswith("result:") else None,
        "complete": [cells.synthetic is not None, cells.pending],
        "offered": offered,
    }
    if state == drawn:
        return no_update, no_update, no_update, no_update
    return cells.figure(_TITLE), state, None, _note(cells)


def _note(cells: CellMap) -> Any:
    if cells.pending:
        return working(f"Drawing synthetic sample {cells.view.sample}…")
    if cells.view.cluster is not None:
        everything = small_buttons({"Show all cells": picks("cluster", "")})
        return dmc.Group([quiet(f"Only cluster {cells.view.cluster} is coloured."), everything])
    return cells.refusal and quiet(cells.refusal)


# Set from `draw`, this would call it again before its answer is taken, and slow answers never are.
clientside_callback(
    "({ offered, colour }) => { steadycell.set('umap-colour', { data: offered, value: colour }); }",
    Input("umap-drawn", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    "(gene) => { steadycell.set('picked-gene', { data: gene }); }",
    Input("umap-gene", "value"),
    prevent_initial_call=True,
)
clientside_callback(
    "(gene) => [gene ? [gene] : [], gene ?? null]",
    Output("umap-gene", "data", allow_duplicate=True),
    Output("umap-gene", "value"),
    Input("picked-gene", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    """(selection, job) => {
        const rows = steadycell.lassoedRows(selection);
        const children = `Save ${rows.length.toLocaleString("en")} cells as a group`;
        const display = rows.length ? "block" : "none";
        steadycell.set("umap-save", { children, display });
        return JSON.stringify({ job: job.id, rows });
    }""",
    Output("umap-save", "data-target"),
    Input("umap", "selectedData"),
    State("job", "data"),
    prevent_initial_call=True,
)
keep_in_address(
    colour=Input("umap-colour", "value"),
    sample=Input("umap-sample", "value"),
    scale=Input("umap-scale", "value"),
)
