"""A new analysis in three steps, each checked as it is filled in."""

import re
from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, dcc, html

from steadycell_ui.asking import starting
from steadycell_ui.asking.form import CARRIED
from steadycell_ui.asking.inputs import picker
from steadycell_ui.asking.questions import QUESTIONS, as_settings, question_of
from steadycell_ui.browser import api, keep_in_address
from steadycell_ui.components import bulk_check
from steadycell_ui.components.fields import filled, options
from steadycell_ui.components.layout import Page, card, folded, heading, quiet

_IN_THE_ADDRESS = ("group_by", "bulk_group_by", "bulk_group", "embedding")


def page(query: Mapping[str, str]) -> Page:
    """`like` names a job whose inputs and settings are the starting point."""
    like = api().job(query["like"]) if re.fullmatch(r"[\w-]+", query.get("like", "")) else {}
    chosen = {**like, **({"tissue": None} if "bulk" in query else {}), **query}
    question = query.get("question", like and question_of(like)) or None
    question = question if question in QUESTIONS else None
    given = as_settings(like.get("parameters", {}))
    if not like or question != question_of(like):
        given = filled({name: value for name, value in given.items() if name in CARRIED})
    given |= {name: query[name] for name in _IN_THE_ADDRESS if name in query}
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
    content = [
        heading("New analysis"),
        *steps,
        starting.layout(),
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
    label = {"label": "Question", "labelProps": {"className": "unseen"}}
    return dmc.RadioGroup(grid, id="new-question", value=chosen, **label)


keep_in_address(
    cells=Input({"part": "picker", "role": "cells"}, "value"),
    bulk=Input({"part": "picker", "role": "bulk"}, "value"),
    question=Input("new-question", "value"),
)
