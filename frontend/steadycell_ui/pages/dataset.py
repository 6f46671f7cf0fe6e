"""A data set: what was found in it, its quality, its annotations, and how it was read."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html

from steadycell.io.options import ReadOptions
from steadycell.plots.datasets import qc_figures
from steadycell_ui import wording
from steadycell_ui.actions.datasets import dataset_items
from steadycell_ui.browser import api, reload, visitor
from steadycell_ui.components.actions import does, form, submit_button
from steadycell_ui.components.dropzone import table_chooser
from steadycell_ui.components.fields import field, value_title
from steadycell_ui.components.figures import figure_card
from steadycell_ui.components.layout import (
    Page,
    bullets,
    card,
    empty,
    folded,
    heading,
    link_button,
    menu,
    message,
    numbers,
    plain_table,
    quiet,
    timer,
    working,
)
from steadycell_ui.components.lists import job_list
from steadycell_ui.pages.references import checker

_LEVELS_NAMED = 12
_NEXT_STEPS = {
    "cells": "Ask a question of these cells",
    "gene_sets": "Use them in a new analysis",
}


def page(dataset_id: str, query: Mapping[str, str]) -> Page:
    dataset = api().dataset(dataset_id)
    content = [_heading(dataset)]
    if dataset["status"] == "reading":
        text = "You can leave this page. The data set will be under Home."
        content += [
            dmc.Stack([working("Reading the file…"), quiet(text)], className="card answer", gap=6),
            timer("dataset-timer"),
            dcc.Store("dataset-id", data=dataset_id),
        ]
    elif dataset["status"] == "failed":
        content.append(message(dataset["error"], "error", "This file could not be read"))
        content.append(_reading(dataset))
    else:
        content += [_found(dataset), *_details(dataset, query), _reading(dataset)]
    if jobs := api().jobs(dataset=dataset_id) if _has_account(dataset) else []:
        content.append(card("Analyses that use it", job_list(jobs)))
    return Page(dataset["name"], dmc.Stack(content))


@callback(
    Output("dataset-timer", "max_intervals"),
    Input("dataset-timer", "n_intervals"),
    State("dataset-id", "data"),
)
def wait_until_read(ticks: int, dataset: str) -> int:
    if api().dataset(dataset)["status"] == "reading":
        return ticks + 1
    reload()
    return 0


def _has_account(dataset: Mapping[str, Any]) -> bool:
    return dataset["access"] == "owner" or visitor() is not None


def _heading(dataset: Mapping[str, Any]) -> Any:
    facts = [
        wording.KINDS[dataset["kind"]],
        wording.size(dataset["bytes"]),
        f"added {wording.ago(dataset['created_at'])}",
    ]
    if dataset["reference"]:
        facts.append(f"saved as the reference “{dataset['reference']['name']}”")
    if dataset["access"] != "owner":
        facts.append(f"shared by {dataset['owner']}, read-only")
        return heading(dataset["name"], " · ".join(facts))
    share = dmc.Button(
        "Share", variant="default", **does("show-shares", ["datasets", dataset["id"]])
    )
    return heading(dataset["name"], " · ".join(facts), share, menu("More", dataset_items(dataset)))


def _found(dataset: Mapping[str, Any]) -> html.Section:
    found, kind = dataset["description"], dataset["kind"]
    if kind == "gene_sets":
        values = {"gene sets": f"{found['n_sets']:,}", "genes": f"{found['n_genes']:,}"}
    else:
        values = {
            "cells" if kind == "cells" else "samples": f"{found['n_kept']:,}",
            "genes": f"{found['n_genes_kept']:,}",
            "counts in all": f"{found['total_counts']:,.0f}",
            "species": "Unknown" if found["species"] == "other" else found["species"].capitalize(),
            "format": found["format"],
        }
        values |= {"held the counts": found["layer"]} if found["layer"] else {}
    notes = (
        bullets(found["notes"])
        if found["notes"]
        else quiet("Nothing was dropped, merged or assumed.")
    )
    parts = [dmc.Title("What was found", order=2), numbers(values), notes]
    if kind in _NEXT_STEPS and _has_account(dataset):
        parts.append(dmc.Group(link_button(_NEXT_STEPS[kind], "/new", **{kind: dataset["id"]})))
    return html.Section(dmc.Stack(parts, gap="sm"), className="card answer")


def _details(dataset: Mapping[str, Any], query: Mapping[str, str]) -> list[Any]:
    if dataset["kind"] == "cells":
        figures = qc_figures(api().qc(dataset["id"]))
        cards = [figure_card(name, figure) for name, figure in figures.items()]
        return [html.Div(cards, className="three"), _annotations(dataset)]
    if dataset["kind"] == "bulk":
        check = checker({"bulk": dataset["id"]}, dataset, query) if _has_account(dataset) else []
        title = [dmc.Title("Is it a fair reference?", order=2, mt="xs")] if check else []
        return [_annotations(dataset), *title, *check]
    return []


def _annotations(dataset: Mapping[str, Any]) -> html.Section:
    own, of_cells = dataset["access"] == "owner", dataset["kind"] == "cells"
    rows = []
    for name, sizes in dataset["description"]["annotations"].items():
        levels = [f"{level} ({size:,})" for level, size in sizes.items()]
        more = len(levels) - _LEVELS_NAMED
        listed = ", ".join(levels[:_LEVELS_NAMED]) + f" and {more:,} more" * (more > 0)
        removing = does("confirm-remove-annotation", [dataset["id"], name])
        remove = dmc.Button("Remove", variant="subtle", size="compact-sm", **removing)
        rows.append(
            [name, listed, remove if own and name in dataset["added_annotations"] else None]
        )
    if of_cells:
        title, unit, adding = "Labels of the cells", "cells", "Add a table of labels"
        nothing = (
            "These cells have no labels yet. Find clusters in a new analysis and name them, or "
            "add a table with the barcodes in its first column."
        )
    else:
        title, unit, adding = "Sample sheet", "samples", "Add a sample sheet"
        nothing = (
            "If the samples fall into groups, such as patients and controls, add a table with the "
            "samples' names in its first column."
        )
    table = plain_table(["Annotation", f"Groups (number of {unit})", ""], rows, (200,))
    add = table_chooser(adding, dataset["id"]) if own else None
    return card(title, table if rows else empty(nothing), beside=add)


def _reading(dataset: Mapping[str, Any]) -> html.Section:
    """The choices that the file leaves open. For a file that failed, any of them may help."""
    files = [
        [file["name"], wording.size(file["bytes"]), html.Code(file["sha256"], className="checksum")]
        for file in dataset["files"]
    ]
    parts: list[Any] = []
    if dataset["access"] == "owner" and (fields := _option_fields(dataset)):
        hint = (
            "If a choice below is wrong for your file, change it. Earlier results stay as they are."
        )
        again = submit_button("Read it again", variant="light")
        parts += [
            quiet(hint),
            form(
                "read-again", dataset["id"], html.Div(fields, className="fields"), buttons=[again]
            ),
        ]
    parts.append(folded("Original files", plain_table(["File", "Size", "SHA-256"], files)))
    return card("How it was read", *parts)


def _option_fields(dataset: Mapping[str, Any]) -> list[Any]:
    found, given = dataset["description"], dataset["options"]
    if dataset["kind"] == "gene_sets":
        return []
    if dataset["status"] == "failed":
        other_kind = (
            ("strand",) if dataset["kind"] == "cells" else ("genome", "layer", "min_counts")
        )
        names = [name for name in ReadOptions.model_fields if name not in other_kind]
        return [
            field(ReadOptions, name, given.get(name), name=name, placeholder="Automatic")
            for name in names
        ]
    fields = [
        field(
            ReadOptions,
            name,
            values[0],
            name=name,
            clearable=False,
            choices={value: value_title(value) for value in values},
        )
        for name, values in found["choices"].items()
        if len(values) > 1
    ]
    if found["min_counts"] is not None:
        fields.append(field(ReadOptions, "min_counts", found["min_counts"], name="min_counts"))
    return fields
