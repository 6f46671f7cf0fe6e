"""A new analysis in three steps, each checked as it is filled in."""

import re
from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update, set_props

from steadycell.analyses.parameters import SyntheticParameters, parameters_class
from steadycell.client import ApiError
from steadycell.errors import InputError
from steadycell_ui import wording
from steadycell_ui.asking import settings
from steadycell_ui.asking.inputs import ROLES, as_inputs, picker
from steadycell_ui.asking.questions import QUESTIONS, as_parameters, as_settings, question_of
from steadycell_ui.browser import api, go, keep_in_address
from steadycell_ui.components import bulk_check
from steadycell_ui.components.fields import filled, options
from steadycell_ui.components.layout import Page, card, folded, heading, message, quiet

# What carries over from one kind of question to another.
_SHARED = SyntheticParameters.model_fields.keys() - {"genes", "samples"}
_READY = {"part": "ready", "role": ALL}
_SETTINGS = {"setting": ALL}


class UnansweredError(InputError):
    """A step that is still to do, which is not the user's mistake."""


def page(query: Mapping[str, str]) -> Page:
    """`like` names a job whose inputs and settings are the starting point."""
    like = api().job(query["like"]) if re.fullmatch(r"[\w-]+", query.get("like", "")) else {}
    chosen = {**like, **({"tissue": None} if "bulk" in query else {}), **query}
    question = query.get("question", like and question_of(like)) or None
    question = question if question in QUESTIONS else None
    given = as_settings(like.get("parameters", {}))
    if not like or question != question_of(like):
        given = filled({name: value for name, value in given.items() if name in _SHARED})
    given |= {
        name: query[name] for name in ("group_by", "bulk_group_by", "bulk_group") if name in query
    }
    source = dmc.SegmentedControl(
        id="new-source",
        data=options({"column": "Both are in these cells", "file": "Each is a data set"}),
        value="file" if chosen.get("cells_b") else "column",
        w="fit-content",
        **{"aria-label": "Where the conditions are"},
    )
    advanced = [
        dmc.Stack(id="new-advanced", gap="lg"),
        html.Div(picker("bulk_b", chosen), id="new-bulk_b", hidden=True),
        html.Div(picker("gene_sets", chosen), id="new-gene_sets", hidden=True),
    ]
    steps = [
        _step(1, "Your cells", picker("cells", chosen)),
        _step(
            2,
            "How donors differ",
            quiet(
                "steadycell learns this from bulk RNA-seq of the same tissue: your own, from three "
                "or more individuals, or a public tissue by name."
            ),
            picker("bulk", chosen),
            bulk_check.panel(brief=True),
        ),
        _step(
            3,
            "Your question",
            _questions(question),
            html.Div(source, id="new-sources", hidden=True),
            html.Div(picker("cells_b", chosen), id="new-cells_b", hidden=True),
            html.Div(id="new-fields"),
            folded("Advanced", dmc.Stack(advanced, gap="lg"), id="new-more", hidden=True),
        ),
    ]
    start = [
        html.Div(id="new-check", role="status", style={"flex": "1 1 320px"}),
        dmc.Button("Start the analysis", id="new-start", size="md", disabled=True),
    ]
    content = [
        heading("New analysis"),
        *steps,
        dmc.Group(start, className="card"),
        dcc.Store("new-form", data={"given": given}),
    ]
    return Page("New analysis", dmc.Stack(content, className="narrow"))


def _step(number: int, title: str, *children: Any) -> html.Section:
    badge = html.Span(number, className="step-number")
    return card(html.Span([badge, title], className="step"), *children)


def _questions(chosen: str | None) -> dmc.RadioGroup:
    cards = [
        dmc.RadioCard(
            [
                dmc.RadioIndicator(size="xs", mt=2),
                html.Div([dmc.Text(question.title, size="sm", fw=600), quiet(question.hint)]),
            ],
            value=name,
            className="choice",
        )
        for name, question in QUESTIONS.items()
    ]
    grid = html.Div(cards, className="two choices")
    return dmc.RadioGroup(
        grid, id="new-question", value=chosen, label=dmc.VisuallyHidden("Question")
    )


@callback(
    Output("new-fields", "children"),
    Output("new-advanced", "children"),
    Output("new-form", "data"),
    Input("new-question", "value"),
    Input("new-source", "value"),
    Input({"part": "ready", "role": "cells"}, "data"),
    Input({"part": "ready", "role": "bulk"}, "data"),
    State(_SETTINGS, "value"),
    State("new-form", "data"),
)
def show_fields(
    question: str | None, source: str, cells: str | None, bulk: str | None, _: list, last: dict
) -> tuple:
    """What the user has set stays, as far as it fits the new question and data."""
    asked = question is not None and cells is not None
    conditions = asked and question == "conditions"
    shown = {
        "more": asked,
        "sources": conditions,
        "cells_b": conditions and source == "file",
        "bulk_b": conditions,
        "gene_sets": asked and QUESTIONS[str(question)].analysis == "de",
    }
    for part, visible in shown.items():
        set_props(f"new-{part}", {"hidden": not visible})
    given = last["given"] | _by_id(ctx.states_list[0], "setting")
    if question is None or cells is None:
        return None, None, last | {"given": given}

    now = {"question": question, "source": source, "cells": cells, "bulk": bulk}
    changed = {name for name, value in now.items() if last.get(name) not in (None, value)}
    if changed & {"question", "source"}:
        kept = _SHARED | (
            {"group_by"}
            if QUESTIONS[last["question"]].analysis == QUESTIONS[question].analysis
            and question != "conditions"
            else set()
        )
        given = filled({name: value for name, value in given.items() if name in kept})
    stale = settings.OF_THE_CELLS if "cells" in changed else set()
    stale = stale | (settings.OF_THE_BULK if "bulk" in changed else set())
    given = {name: value for name, value in given.items() if name not in stale}
    if bulk != last.get("bulk") and given.get("scale", 1) == 1:
        given["scale"] = _suggested_scale(bulk)
    data = _data(cells, bulk, shown["cells_b"])
    return *settings.layout(question, data, given), now | {"given": {}, "data": vars(data)}


@callback(
    Input({"part": "ready", "role": "cells"}, "data"),
    Input({"part": "ready", "role": "bulk"}, "data"),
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


def _by_id(entries: list[dict[str, Any]], key: str) -> dict[str, Any]:
    return {entry["id"][key]: entry.get("value") for entry in entries}


@callback(
    Output("new-check", "children"),
    Output("new-start", "disabled"),
    Input(_SETTINGS, "value"),
    Input(_READY, "data"),
    Input("new-form", "data"),
)
def check(_values: list, _ready: list, form: dict[str, Any]) -> tuple:
    values, ready = _by_id(ctx.inputs_list[0], "setting"), _by_id(ctx.inputs_list[1], "role")
    if isinstance(ctx.triggered_id, dict) and str(ctx.triggered_id.get("setting")).endswith("_by"):
        values |= _offer_levels(values, settings.Data(**form["data"]))
    try:
        checked = api().check_job(**_request(form, values, ready))
    except UnansweredError as error:
        return quiet(str(error)), True
    except ApiError as error:
        return message(_in_form_words(str(error), form["question"]), "warning"), True
    cells = wording.counted(checked["n_cells"], "cell")
    samples = wording.counted(checked["parameters"]["samples"], "sample")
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
        _require_groups(values, bool(form["data"]["annotations"]))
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


def _in_form_words(refusal: str, question: str) -> str:
    """A refusal names settings as scripts do; the form has labels for them."""
    for name, field in parameters_class(QUESTIONS[question].analysis).model_fields.items():
        spelt = rf"(?<!')`?\b{name}\b`?(?!')" if "_" in name else rf"\b{name}(?=:)"
        refusal = re.sub(spelt, f"“{field.title}”", refusal)
    return refusal


@callback(
    Output("new-check", "children", allow_duplicate=True),
    Input("new-start", "n_clicks"),
    State(_SETTINGS, "value"),
    State(_READY, "data"),
    State("new-form", "data"),
    running=[(Output("new-start", "loading"), True, False)],
    prevent_initial_call=True,
)
def start(clicks: int | None, _values: list, _ready: list, form: dict[str, Any]) -> Any:
    if clicks:
        values, ready = _by_id(ctx.states_list[0], "setting"), _by_id(ctx.states_list[1], "role")
        go(f"/jobs/{api().submit(**_request(form, values, ready))['id']}")
    return no_update


keep_in_address(
    cells=Input({"part": "picker", "role": "cells"}, "value"),
    bulk=Input({"part": "picker", "role": "bulk"}, "value"),
    question=Input("new-question", "value"),
)
