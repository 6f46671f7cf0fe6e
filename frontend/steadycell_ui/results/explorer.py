"""The UMAP of a result's cells, beside any synthetic sample."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import (
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    ctx,
    dcc,
    html,
    no_update,
    set_props,
)
from plotly.graph_objects import Figure

from steadycell.analyses.parameters import MAX_SAMPLES
from steadycell.client import ApiError, PendingError
from steadycell.plots.umap import umap_figure, umap_pair
from steadycell.result import Result
from steadycell_ui.browser import api, keep_in_address
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import select
from steadycell_ui.components.figures import graph, save_buttons
from steadycell_ui.components.layout import ask_again, message, quiet, timer, working
from steadycell_ui.results import colouring
from steadycell_ui.results.fetch import load_result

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
    Input("umap-colour", "value"),
    Input("picked-gene", "data"),
    Input("picked-cluster", "data"),
    Input("umap-sample", "value"),
    Input("umap-scale", "value"),
    Input("result-id", "data"),
    Input("umap-timer", "n_intervals"),
    State("umap-drawn", "data"),
    State("job", "data"),
)
def draw(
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
    if "picked-gene.data" in ctx.triggered_prop_ids and gene:
        colour = "gene"
    try:
        result = load_result(job["id"])
        embedding = result.view("embedding")
        offered = colouring.choices(job, result, gene)
        known = [item["value"] for group in offered for item in group["items"]]
        colour = colour if colour in known else next(iter(known), None)
        values = _values(job, result, colour, gene, cluster, embedding)
    except PendingError:
        ask_again("umap-timer", ticks)
        text = "Laying out the map of your cells. The results above do not wait for it."
        return no_update, no_update, no_update if drawn else working(text), None
    except ApiError as error:
        failure = message(str(error), "error")
        return no_update, no_update, *((no_update, failure) if drawn else (failure, None))

    where = {"sample": max(int(sample or 1), 1), "scale": float(scale)}
    synthetic, synthetic_values, note = None, values, None
    if "scale" in result.parameters:
        try:
            synthetic = result.view("projection", **where)
            if colour == "gene":
                synthetic_values = None
                query = {"gene": gene, "first": where["sample"], "scale": where["scale"]}
                synthetic_values = result.view("expression", samples=1, **query).iloc[:, -1]
        except PendingError:
            ask_again("umap-timer", ticks)
            note = working(f"Drawing synthetic sample {where['sample']}…")
        except ApiError as error:
            note = quiet(str(error))
    if colour == "gene" and synthetic_values is None:
        synthetic_values = pd.Series(float("nan"), embedding.index)

    state = {
        "view": [colour, gene if colour == "gene" else None, cluster, *where.values()],
        "result": result_id if str(colour).startswith("result:") else None,
        "complete": [synthetic is not None, note is None],
        "offered": offered,
    }
    if state == drawn:
        return no_update, no_update, no_update, note
    set_props("umap-colour", {"data": offered, "value": colour})
    figure = _figure(result, embedding, synthetic, values, synthetic_values, where)
    return figure, state, None, note


def _values(
    job: Mapping[str, Any],
    result: Result,
    colour: str | None,
    gene: str | None,
    cluster: str | None,
    embedding: pd.DataFrame,
) -> pd.Series | None:
    """In the map's order. With a cluster picked, the other cells have no value."""
    if colour is None:
        return None
    if colour == "gene" and gene:
        values = colouring.real_expression(job, result, gene)
    else:
        values = colouring.labels_or_scores(job, result, colour)
    if cluster is not None:
        with suppress(KeyError):
            clusters = colouring.labels_or_scores(job, result, "result:cluster")
            values = values[values.index.isin(clusters.index[clusters == cluster])]
    return values.reindex(embedding["cell"]).reset_index(drop=True)


def _figure(
    result: Result,
    embedding: pd.DataFrame,
    synthetic: pd.DataFrame | None,
    values: pd.Series | None,
    synthetic_values: pd.Series | None,
    where: Mapping[str, float],
) -> Figure:
    if "scale" not in result.parameters:
        return umap_figure(embedding, values, title=_TITLE)
    names = ("Real sample", f"Synthetic sample {where['sample']}, λ = {where['scale']:g}")
    return umap_pair(embedding, synthetic, values, synthetic_values, names=names, title=_TITLE)


clientside_callback(
    "(gene) => { dash_clientside.set_props('picked-gene', { data: gene }); }",
    Input("umap-gene", "value"),
    prevent_initial_call=True,
)
clientside_callback(
    """(gene) => {
        dash_clientside.set_props("umap-gene", { data: gene ? [gene] : [], value: gene });
    }""",
    Input("picked-gene", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    """(selection, job) => {
        const rows = steadycell.lassoedRows(selection);
        const children = `Save ${rows.length.toLocaleString("en")} cells as a group`;
        const display = rows.length ? "block" : "none";
        dash_clientside.set_props("umap-save", { children, display });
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
