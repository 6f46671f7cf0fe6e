"""Choosing or uploading each input of a job, and what was found in it."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, dcc, html, no_update

from steadycell_ui import wording
from steadycell_ui.browser import api
from steadycell_ui.components.dropzone import dropzone
from steadycell_ui.components.fields import options
from steadycell_ui.components.layout import ask_again, link, message, quiet, timer, working

_TISSUE = "tissue:"
_LABELS = {
    "cells": "Choose a data set",
    "bulk": "Choose a bulk data set or a tissue",
    "cells_b": "The cells of the second condition",
    "bulk_b": "A bulk for the second condition",
    "gene_sets": "Your own gene sets, in place of GO or KEGG",
}
ROLES = tuple(_LABELS)


def picker(role: str, chosen: Mapping[str, Any]) -> html.Div:
    """`chosen` holds inputs as a job names them."""
    value = as_choice(chosen.get(role), chosen.get("tissue") if role == "bulk" else None)
    offered = _offered(role)
    known = any(item["value"] == value for group in offered for item in group["items"])
    chooser = dmc.Select(
        id={"part": "picker", "role": role},
        label=_LABELS[role],
        data=offered,
        value=value if known else None,
        placeholder="Choose, or type to search" if offered else "Upload one first",
        searchable=True,
        clearable=role != "cells",
        allowDeselect=False,
        clearButtonProps={"aria-label": "Clear"},
        nothingFoundMessage="Nothing found",
    )
    found = html.Div(id={"part": "found", "role": role}, role="status")
    return html.Div(
        [
            dmc.Stack([chooser, found], gap="xs"),
            dropzone(role.removesuffix("_b"), {"part": "uploaded", "role": role}),
            dcc.Store({"part": "ready", "role": role}),
            timer({"part": "reading", "role": role}),
        ],
        className="two",
    )


def as_choice(bulk: str | None = None, tissue: str | None = None) -> str | None:
    """One picker offers both data sets and tissues."""
    return _TISSUE + tissue if tissue else bulk


def as_inputs(ready: Mapping[str, str | None]) -> dict[str, str]:
    """From the pickers' values to the inputs of a job."""
    inputs = {role: value for role, value in ready.items() if value}
    if inputs.get("bulk", "").startswith(_TISSUE):
        inputs["tissue"] = inputs.pop("bulk").removeprefix(_TISSUE)
    return inputs


def _offered(role: str) -> list[dict[str, Any]]:
    datasets = api().datasets(kind=role.removesuffix("_b"))
    groups = {"Your data sets": {dataset["id"]: dataset["name"] for dataset in datasets}}
    if role == "bulk":
        groups |= {"Saved references": {}, "Human tissues (GTEx)": {}}
        for reference in api().references():
            group = "Human tissues (GTEx)" if reference["source"] == "gtex" else "Saved references"
            groups[group][as_choice(tissue=reference["name"])] = reference["title"]
    return [{"group": title, "items": options(items)} for title, items in groups.items() if items]


@callback(
    Output({"part": "picker", "role": MATCH}, "data"),
    Output({"part": "picker", "role": MATCH}, "value"),
    Input({"part": "uploaded", "role": MATCH}, "data"),
    prevent_initial_call=True,
)
def choose_upload(dataset: str) -> tuple:
    return _offered(ctx.triggered_id["role"]), dataset


@callback(
    Output({"part": "found", "role": MATCH}, "children"),
    Output({"part": "ready", "role": MATCH}, "data"),
    Input({"part": "picker", "role": MATCH}, "value"),
    Input({"part": "reading", "role": MATCH}, "n_intervals"),
    State({"part": "ready", "role": MATCH}, "data"),
    State({"part": "reading", "role": MATCH}, "id"),
)
def show_found(value: str | None, ticks: int, was: str | None, timer_id: dict) -> tuple:
    found, ready = None, value
    if value and not value.startswith(_TISSUE):
        dataset = api().dataset(value)
        found, ready = _found(dataset), value if dataset["status"] == "ready" else None
        if dataset["status"] == "reading":
            ask_again(timer_id, ticks)
    return found, no_update if ready == was else ready


def _found(dataset: Mapping[str, Any]) -> Any:
    page = f"/datasets/{dataset['id']}"
    if dataset["status"] == "reading":
        return working("Reading the file…")
    if dataset["status"] == "failed":
        text = [dataset["error"], " ", link("Read it another way", page)]
        return message(text, "error", "This file could not be read")
    description = dataset["description"]
    if dataset["kind"] == "gene_sets":
        return quiet(wording.counted(description["n_sets"], "gene set"))
    species = "" if dataset["species"] == "other" else f", {dataset['species']}"
    notes = wording.counted(len(description["notes"]), "note")
    more = f"See what was found ({notes})" if description["notes"] else "See what was found"
    return [dmc.Text(f"✓ {wording.shape(dataset)}{species}", size="sm"), quiet(link(more, page))]
