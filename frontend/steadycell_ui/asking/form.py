"""Keeping the form's fields in step with the chosen inputs and question."""

from collections.abc import Mapping
from typing import Any

from dash import ALL, Input, Output, State, callback, ctx, set_props

from steadycell.analyses.parameters import SyntheticParameters
from steadycell_ui.asking import settings
from steadycell_ui.asking.inputs import as_inputs
from steadycell_ui.asking.questions import QUESTIONS
from steadycell_ui.browser import api
from steadycell_ui.components.fields import filled

# The settings that carry over from one kind of question to another.
CARRIED = SyntheticParameters.model_fields.keys() - {"genes", "samples"}
SETTINGS = {"setting": ALL}
_CELLS = Input({"part": "ready", "role": "cells"}, "data")
_BULK = Input({"part": "ready", "role": "bulk"}, "data")


def by_id(entries: list[dict[str, Any]], key: str) -> dict[str, Any]:
    """The values that a callback got for a pattern, by one key of their ids."""
    return {entry["id"][key]: entry.get("value") for entry in entries}


@callback(
    Output("new-fields", "children"),
    Output("new-advanced", "children"),
    Output("new-form", "data"),
    Output("new-question", "value"),
    Input("new-question", "value"),
    Input("new-source", "value"),
    _CELLS,
    _BULK,
    State(SETTINGS, "value"),
    State("new-form", "data"),
)
def show_fields(
    question: str | None, source: str, cells: str | None, bulk: str | None, _: list, last: dict
) -> tuple:
    given = last["given"] | by_id(ctx.states_list[0], "setting")
    data = cells and _data(cells, bulk, two_files=question == "conditions" and source == "file")
    if data and question is None and not data.has_groups:
        question = "cluster"
    _show_parts(question if data else None, source)
    if question is None or not data:
        return None, None, last | {"given": given}, question
    now = {"question": question, "source": source, "cells": cells, "bulk": bulk}
    given = _still_fitting(given, last, now)
    if bulk != last.get("bulk") and given.get("scale", 1) == 1:
        given["scale"] = _suggested_scale(bulk)
    return (
        *settings.layout(question, data, given),
        now | {"given": {}, "data": vars(data)},
        question,
    )


def _show_parts(question: str | None, source: str) -> None:
    conditions = question == "conditions"
    shown = {
        "more": question is not None,
        "sources": conditions,
        "cells_b": conditions and source == "file",
        "bulk_b": conditions,
        "gene_sets": question is not None and QUESTIONS[question].analysis == "de",
    }
    for part, visible in shown.items():
        set_props(f"new-{part}", {"hidden": not visible})


def _still_fitting(given: Mapping[str, Any], last: Mapping, now: Mapping) -> dict[str, Any]:
    """What the user has set stays, as far as it fits the new question and data."""
    changed = {name for name, value in now.items() if last.get(name) not in (None, value)}
    if changed & {"question", "source"}:
        same_groups = {last["question"], now["question"]} == {"markers", "groups"}
        kept = CARRIED | {"group_by"} if same_groups else CARRIED
        given = filled({name: value for name, value in given.items() if name in kept})
    stale = {
        *(settings.OF_THE_CELLS if "cells" in changed else ()),
        *(settings.OF_THE_BULK if "bulk" in changed else ()),
    }
    return {name: value for name, value in given.items() if name not in stale}


def _data(cells: str, bulk: str | None, two_files: bool) -> settings.Data:
    description = api().dataset(cells)["description"]
    own_bulk = as_inputs({"bulk": bulk}).get("bulk")
    sheet = api().dataset(own_bulk)["description"]["annotations"] if own_bulk else {}
    return settings.Data(description["annotations"], description["embeddings"], sheet, two_files)


def _suggested_scale(bulk: str | None) -> float | None:
    inputs = as_inputs({"bulk": bulk})
    for reference in api().references() if inputs else []:
        if reference["name"] == inputs.get("tissue") or reference["dataset"] == bulk:
            return reference["suggested_scale"]
    return None


@callback(
    _CELLS,
    _BULK,
    Input({"setting": "bulk_group_by"}, "value", allow_optional=True),
    Input({"setting": "bulk_group"}, "value", allow_optional=True),
    State("bulk-query", "data"),
)
def ask_for_bulk_check(
    cells: str | None, bulk: str | None, group_by: str | None, group: str | None, asked: Any
) -> None:
    others = filled({"cells": cells, "group_by": group_by, "group": group})
    query = as_inputs({"bulk": bulk}) | others if bulk else None
    if query != asked:
        set_props("bulk-query", {"data": query})
