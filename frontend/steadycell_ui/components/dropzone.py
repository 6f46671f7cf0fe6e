"""Where files are dropped or chosen. `assets/upload.js` sends them straight to the API."""

import json

import dash_mantine_components as dmc
from dash import dcc, html

from steadycell_ui.components.layout import quiet

_TEXTS = {
    "cells": (
        "Drop your single-cell counts here",
        "A Cell Ranger folder or .h5, .h5ad, Seurat .rds, .loom, or a table",
    ),
    "bulk": (
        "Drop your bulk RNA-seq counts here",
        "A table of three or more samples (Excel, CSV, TSV, GCT), or a file for each",
    ),
    "gene_sets": ("Drop your own gene sets here", "A GMT file"),
}


def dropzone(kind: str, store: dict[str, str]) -> html.Div:
    """The new data set's id arrives in the store with that id."""
    title, forms = _TEXTS[kind]
    buttons = [_chooser("Choose files", "files", title)]
    if kind != "gene_sets":
        buttons.append(_chooser("Choose a folder", "folder", title))
    return html.Div(
        [
            dmc.Text(title, fw=600),
            quiet(forms),
            dmc.Group(buttons, gap="xs", mt=4, justify="center"),
            dcc.Store(store),
        ],
        className="dropzone",
        **{"data-upload": kind, "data-store": json.dumps(store)},  # type: ignore[arg-type]
    )


def table_chooser(text: str, dataset: str) -> dmc.Button:
    """A button that adds a table of annotations, or a sample sheet, to a data set."""
    data = {"data-upload": "annotations", "data-dataset": dataset, "data-choose": "file"}
    return dmc.Button(text, variant="default", size="xs", **data)


def _chooser(text: str, what: str, zone: str) -> dmc.Button:
    data = {"data-choose": what, "aria-description": zone}
    return dmc.Button(text, variant="default", size="xs", **data)
