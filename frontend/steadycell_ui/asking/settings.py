"""The fields of a question, with what the annotations suggest already filled in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import html

from steadycell.analyses.de.pooling import names_conditions, propose_sample_by
from steadycell.analyses.parameters import parameters_class
from steadycell_ui.asking.questions import QUESTIONS
from steadycell_ui.components.bulk_check import ALL_SAMPLES, ALL_SAMPLES_TITLE
from steadycell_ui.components.fields import field, select

Annotations = Mapping[str, Mapping[str, int]]

# Settings that name an annotation, and those that name levels of it.
_COLUMNS = ("group_by", "condition_by", "sample_by", "subset_by", "bulk_group_by")
_LEVELS_OF = {
    "group_a": ("group_by", "condition_by"),
    "group_b": ("group_by", "condition_by"),
    "subset_levels": ("subset_by",),
    "reference_donor": ("sample_by",),
    "bulk_group": ("bulk_group_by",),
}
OF_THE_CELLS = {*_COLUMNS, *_LEVELS_OF, "embedding"} - {"bulk_group_by", "bulk_group"}
OF_THE_BULK = {"bulk_group_by", "bulk_group"}
_SECTIONS = {
    "Which cells": ("subset_by", "subset_levels", "min_genes", "max_mito", "sample_by"),
    "The samples": ("samples", "scale", "seed", "genes", "bulk_group_by", "bulk_group"),
}
_WORDING = {
    "subset_by": {
        "label": "Only some cells, by",
        "description": "To work within one cell type or donor, choose its annotation.",
    },
    "subset_levels": {"label": "Keep", "description": "Which of them to keep."},
    "study": {"description": "Quick takes about a minute for a few thousand cells."},
    "tests": {"description": "All see the same synthetic samples. The first gives the answer."},
}
_CELL_TYPES = re.compile(r"cell.?type|ident$|annot|cluster|leiden|louvain|label", re.IGNORECASE)
_CONTROLS = re.compile(r"c(on)?tro?l|^un|healthy|normal|wt|wild|vehicle|mock", re.IGNORECASE)


@dataclass(frozen=True)
class Data:
    """What the chosen inputs offer to choose from."""

    annotations: Annotations
    embeddings: list[str]
    sample_sheet: Annotations
    two_files: bool

    @property
    def has_groups(self) -> bool:
        return any(len(levels) > 1 for levels in self.annotations.values())


def layout(question: str, data: Data, given: Mapping[str, Any]) -> tuple[Any, list[Any]]:
    """The fields to show at once, and those under Advanced."""
    analysis, asks = QUESTIONS[question].analysis, list(QUESTIONS[question].asks)
    model = parameters_class(analysis)
    proposal = propose_sample_by({name: len(of) for name, of in data.annotations.items()})
    if data.two_files:
        asks.remove("condition_by")
    if proposal.candidates and "sample_by" not in asks:
        asks += ["sample_by", *(["same_donor"] if question in ("markers", "groups") else [])]
    if question == "subsample" and data.embeddings:
        asks.append("embedding")
    values = {"sample_by": proposal.column} | _suggested(question, data, proposal.candidates)
    if given.get("condition_by", values.get("condition_by")) != values.get("condition_by"):
        values |= {"group_a": None, "group_b": None}
    values |= given
    skipped = {*asks, "groups", "group_by", "condition_by", "show_setting", "show_resolution"}
    rest = [name for name in model.model_fields if name not in skipped]
    sections = {title: [name for name in of if name in rest] for title, of in _SECTIONS.items()}
    sections["The method"] = [
        name for name in rest if all(name not in of for of in sections.values())
    ]

    def fields(names: list[str]) -> html.Div:
        return html.Div([_field(model, name, values, data) for name in names], className="fields")

    advanced = [
        dmc.Stack([dmc.Title(title, order=3), fields(names)], gap="xs")
        for title, names in sections.items()
        if names
    ]
    return fields(asks), advanced


def levels_to_offer(values: Mapping[str, Any], data: Data) -> dict[str, dict[str, str]]:
    """For each field that names levels, those of the annotation that it belongs to."""
    offered = {}
    for name, parents in _LEVELS_OF.items():
        column = next((values[parent] for parent in parents if values.get(parent)), "")
        sizes = (data.sample_sheet if name == "bulk_group" else data.annotations).get(column, {})
        offered[name] = {level: f"{level} ({size:,})" for level, size in sizes.items()}
    if not values.get("bulk_group_by"):
        # Groups that the bulk check found are chosen there, and arrive here in the address.
        found = {name: name for name in [values.get("bulk_group")] if name}
        offered["bulk_group"] = found | {ALL_SAMPLES: ALL_SAMPLES_TITLE}
    if data.two_files:
        del offered["group_a"], offered["group_b"]
    return offered


def _suggested(question: str, data: Data, samples: list[str]) -> dict[str, Any]:
    usable = [name for name, levels in data.annotations.items() if len(levels) > 1]
    conditions = [name for name in usable if names_conditions(name)]
    if question in ("markers", "groups"):
        groups = [name for name in usable if name not in (*samples, *conditions)]
        groups.sort(key=lambda name: not _CELL_TYPES.search(name))
        return {"group_by": next(iter(groups), None)}
    if question != "conditions" or data.two_files or not conditions:
        return {}
    levels = sorted(data.annotations[conditions[0]], key=lambda name: bool(_CONTROLS.search(name)))
    pair = dict(zip(("group_a", "group_b"), levels, strict=True)) if len(levels) == 2 else {}
    return {"condition_by": conditions[0], **pair}


def _field(model: Any, name: str, values: Mapping[str, Any], data: Data) -> Any:
    value, props = values.get(name), {"id": {"setting": name}, **_WORDING.get(name, {})}
    choices: Any = levels_to_offer(values, data).get(name)
    if name in ("group_a", "group_b"):
        return _group_field(name == "group_a", choices, value, props)
    if name in _COLUMNS:
        choices = list(data.sample_sheet if name in OF_THE_BULK else data.annotations)
    elif name == "embedding":
        choices = data.embeddings
    if choices is not None:
        props["placeholder"] = "None"
    return field(model, name, value, choices=choices, debounced=True, **props)


def _group_field(first: bool, choices: Any, value: str | None, props: dict[str, Any]) -> Any:
    hint = "A positive fold change means higher here." if first else None
    if choices is None:
        label = f"Name of the {'first' if first else 'second'} condition"
        name = value or ("A" if first else "B")
        return dmc.TextInput(value=name, label=label, description=hint, debounce=400, **props)
    label = "Compare" if first else "With"
    return select(choices, value, label=label, description=hint, placeholder="Choose", **props)
