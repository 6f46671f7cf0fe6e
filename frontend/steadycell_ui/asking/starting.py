"""The end of the form: the server's check of what has been filled in, and the start."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, html, no_update, set_props

from steadycell.analyses.parameters import parameters_class
from steadycell.client import ApiError
from steadycell.errors import InputError
from steadycell_ui import wording
from steadycell_ui.asking import settings
from steadycell_ui.asking.form import SETTINGS, by_id
from steadycell_ui.asking.inputs import ROLES, as_inputs
from steadycell_ui.asking.questions import QUESTIONS, as_parameters
from steadycell_ui.browser import api, go
from steadycell_ui.components.fields import filled, in_form_words, options
from steadycell_ui.components.layout import message, quiet

_READY = {"part": "ready", "role": ALL}


class UnansweredError(InputError):
    """A step that is still to do, which is not the user's mistake."""


def layout() -> dmc.Group:
    state = html.Div(id="new-check", role="status", style={"flex": "1 1 320px"})
    button = dmc.Button("Start the analysis", id="new-start", size="md", disabled=True)
    return dmc.Group([state, button], className="card")


@callback(
    Output("new-check", "children"),
    Output("new-start", "disabled"),
    Input(SETTINGS, "value"),
    Input(_READY, "data"),
    Input("new-form", "data"),
)
def check(_values: list, _ready: list, form: dict[str, Any]) -> tuple:
    values, ready = by_id(ctx.inputs_list[0], "setting"), by_id(ctx.inputs_list[1], "role")
    if isinstance(ctx.triggered_id, dict) and str(ctx.triggered_id.get("setting")).endswith("_by"):
        values |= _offer_levels(values, settings.Data(**form["data"]))
    try:
        checked = api().check_job(**_request(form, values, ready))
    except UnansweredError as error:
        return quiet(str(error)), True
    except ApiError as error:
        model = parameters_class(QUESTIONS[form["question"]].analysis)
        return message(in_form_words(str(error), model), "warning"), True
    cells = wording.counted(checked["n_cells"], "cell")
    noun = "subsample" if form["question"] == "subsample" else "synthetic sample"
    samples = wording.counted(checked["parameters"]["samples"], noun)
    return dmc.Text(f"✓ Ready: {cells}, {samples}.", size="sm"), False


def _offer_levels(values: Mapping[str, Any], data: settings.Data) -> dict[str, Any]:
    """Bring the fields that name levels in line with their annotations; returns their values."""
    kept: dict[str, Any] = {}
    for name, levels in settings.levels_to_offer(values, data).items():
        if name in values:
            if isinstance(value := values[name], list):
                kept[name] = [level for level in value if level in levels]
            else:
                kept[name] = value if value in levels else None
            set_props({"setting": name}, {"data": options(levels), "value": kept[name]})
    return kept


def _request(form: Mapping, values: Mapping[str, Any], ready: Mapping[str, Any]) -> dict[str, Any]:
    if not ready["cells"]:
        raise UnansweredError("Choose or upload your cells in step 1.")
    if not values:
        raise UnansweredError("Choose a question in step 3.")
    question, two_files = QUESTIONS[form["question"]], form["data"]["two_files"]
    needs_bulk = parameters_class(question.analysis).needs_bulk
    if needs_bulk and not ready["bulk"]:
        raise UnansweredError("This question needs a bulk or a tissue: choose one in step 2.")
    if two_files and not ready["cells_b"]:
        raise UnansweredError("Choose or upload the cells of the second condition.")
    if question.analysis == "de":
        _require_groups(values, settings.Data(**form["data"]).has_groups)
    used = {
        "cells": True,
        "bulk": needs_bulk,
        "cells_b": two_files,
        "bulk_b": form["question"] == "conditions",
        "gene_sets": question.analysis == "de",
    }
    inputs = as_inputs({role: ready[role] for role in ROLES if used[role]})
    return {"analysis": question.analysis, "parameters": as_parameters(filled(values)), **inputs}


def _require_groups(values: Mapping[str, Any], annotated: bool) -> None:
    if not all(values.get(name, True) for name in ("group_by", "condition_by")):
        raise UnansweredError(
            "Choose the annotation that names the groups."
            if annotated
            else "These cells have no labels yet. Find clusters first, with the first question, or "
            "add a table of labels on the data set's page."
        )
    if not all(values.get(name, True) for name in ("group_a", "group_b")):
        raise UnansweredError("Choose the two groups to compare.")


@callback(
    Output("new-check", "children", allow_duplicate=True),
    Input("new-start", "n_clicks"),
    State(SETTINGS, "value"),
    State(_READY, "data"),
    State("new-form", "data"),
    running=[(Output("new-start", "loading"), True, False)],
    prevent_initial_call=True,
)
def start(clicks: int | None, _values: list, _ready: list, form: dict[str, Any]) -> Any:
    if clicks:
        values, ready = by_id(ctx.states_list[0], "setting"), by_id(ctx.states_list[1], "role")
        go(f"/jobs/{api().submit(**_request(form, values, ready))['id']}")
    return no_update
