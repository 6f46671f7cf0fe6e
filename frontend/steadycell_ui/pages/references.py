"""The bulk references on offer, and the check of one against a set of cells."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, ctx, dcc, html

from steadycell_ui.asking.inputs import as_choice
from steadycell_ui.browser import api, keep_in_address
from steadycell_ui.components import bulk_check
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import filled, select
from steadycell_ui.components.layout import (
    Page,
    card,
    empty,
    heading,
    link,
    link_button,
    notice_page,
    plain_table,
    quiet,
)


def page(_: Mapping[str, str]) -> Page:
    references = api().references()
    own = {dataset["id"] for dataset in api().datasets(kind="bulk") if dataset["access"] == "owner"}
    saved = [_saved_row(one, own) for one in references if one["source"] != "gtex"]
    tissues = [_tissue(one) for one in references if one["source"] == "gtex"]
    head = ["Name", "Samples", "Suggested scale (λ)", "Added by", ""]
    nothing = "None yet. Upload a bulk, then choose “Save as a reference” on its page."
    content = [
        heading(
            "References",
            "A reference is bulk RNA-seq of many individuals. It shows how much each gene differs "
            "between donors, so choose one of the same tissue and species as your cells.",
        ),
        card("Saved references", plain_table(head, saved) if saved else empty(nothing)),
        card(
            "Human tissues (GTEx)",
            quiet("Choose one to start an analysis. It is downloaded once for the whole server."),
            html.Ul(tissues, className="tissues"),
        ),
    ]
    return Page("References", dmc.Stack(content))


def _saved_row(reference: Mapping[str, Any], own: set[str]) -> list[Any]:
    dataset, scale = reference["dataset"], reference["suggested_scale"]
    remove = dmc.Button(
        "Remove", variant="subtle", size="compact-sm", **does("remove-reference", dataset)
    )
    return [
        link(reference["title"], "/new", bulk=as_choice(tissue=reference["name"])),
        reference["n_samples"],
        "None" if scale is None else f"{scale:g}",
        "You" if dataset in own else "The administrator",
        remove if dataset in own else None,
    ]


def _tissue(reference: Mapping[str, Any]) -> html.Li:
    name = link(reference["title"], "/new", bulk=as_choice(tissue=reference["name"]))
    size = f" · {reference['n_samples']:,} samples, downloaded" if reference["downloaded"] else ""
    return html.Li([name, size])


def check_page(query: Mapping[str, str]) -> Page:
    """Takes the keywords of `Client.check_bulk` from the address."""
    source = {name: query[name] for name in ("bulk", "tissue") if query.get(name)}
    if len(source) != 1:
        text = "Open a bulk data set, or choose a reference in a new analysis."
        return notice_page("There is nothing to check", text, link_button("Home", "/"))
    bulk = api().dataset(source["bulk"]) if "bulk" in source else None
    title = "Is this bulk a fair reference?"
    name = link(bulk["name"], f"/datasets/{bulk['id']}") if bulk else _title_of(source["tissue"])
    return Page(title, dmc.Stack([heading(title, name), *checker(source, bulk, query)]))


def _title_of(tissue: str) -> str:
    return next((one["title"] for one in api().references() if one["name"] == tissue), tissue)


def checker(
    source: Mapping[str, str], bulk: Mapping[str, Any] | None, query: Mapping[str, str]
) -> list[Any]:
    """The check of the bulk or tissue in `source`, with choices of cells and of bulk groups."""
    ready = [one for one in api().datasets(kind="cells") if one["status"] == "ready"]
    cells = {one["id"]: one["name"] for one in ready}
    sheet = bulk["description"]["annotations"] if bulk and bulk["description"] else {}

    def chooser(name: str, choices: Any, **props: Any) -> dmc.Select:
        value = query.get(name) if query.get(name) in choices else None
        return select(choices, value, id=f"check-{name}", clearable=True, **props)

    fields = [
        chooser(
            "cells",
            cells,
            label="Compare with these cells",
            placeholder="None",
            description="Shows the match of genes, and whether the tissue fits.",
        ),
        chooser(
            "group_by",
            [*sheet],
            label="Groups in the bulk",
            placeholder="Find them for me",
            description="Differences between groups do not count as variation between donors."
            + " Add a sample sheet to name them yourself." * bool(bulk and not sheet),
        ),
        chooser(
            "group",
            [query["group"]] if "group" in query else [],
            label="Use only one group",
            placeholder="Use all",
        ),
    ]
    use = html.Div(id="check-use")
    return [
        html.Div([html.Div(fields, className="fields"), dmc.Group(use, mt="sm")], className="card"),
        bulk_check.panel(),
        dcc.Store("check-source", data=dict(source)),
    ]


@callback(
    Output("bulk-query", "data"),
    Output("check-group", "value"),
    Output("check-use", "children"),
    Input("check-cells", "value"),
    Input("check-group_by", "value"),
    Input("check-group", "value"),
    State("check-source", "data"),
)
def ask_for_check(
    cells: str | None, group_by: str | None, group: str | None, source: dict[str, str]
) -> tuple:
    group = None if ctx.triggered_id == "check-group_by" else group
    query = source | filled({"cells": cells, "group_by": group_by, "group": group})
    chosen = {"bulk": as_choice(**source), "bulk_group_by": group_by, "bulk_group": group}
    use = link_button("Use it in a new analysis", "/new", "light", cells=cells, **chosen)
    return query, group, use


keep_in_address(
    cells=Input("check-cells", "value"),
    group_by=Input("check-group_by", "value"),
    group=Input("check-group", "value"),
)
