"""What the two analyses of clusters show."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, clientside_callback, html

from steadycell.result import Result
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import select
from steadycell_ui.components.figures import figure_card, figure_grid
from steadycell_ui.components.layout import link_button, quiet
from steadycell_ui.results import explorer, table
from steadycell_ui.results.fetch import load_result

_TABLES = {
    "clusters": "Clusters",
    "own_clusters": "Your own clusters",
    "settings": "Settings",
    "resolutions": "Resolutions",
    "methods": "Methods",
    "curves": "Curves",
    "sample_mix": "Samples in each cluster",
    "cells": "Cells",
}
_PICKS = {"clusters": "cluster", "sources": "cluster", "sample_mix": "cluster"}
_PICKS |= {"settings": "setting"}


def explanation(result: Result) -> Any:
    again = "another donor" if result.analysis == "cluster" else "a random subsample of the cells"
    return quiet(
        f"A cluster is stable when the same cells come together again in {again}. Its score is "
        "that overlap (Jaccard index), from 0 to 1: 0.85 or more is highly stable, 0.75 stable, "
        "and below 0.6 it should not be trusted."
    )


def next_steps(job: Mapping[str, Any], result: Result) -> list[Any]:
    steps = [dmc.Button("Name the clusters and find markers", **does("name-clusters", job["id"]))]
    if result.analysis == "subsample":
        donor = {"like": job["id"], "question": "cluster"}
        steps.append(link_button("Would they hold in another donor?", "/new", "light", **donor))
    if result.facts["one_sample_clusters"] and result.facts["other_embeddings"]:
        again = {"like": job["id"], "question": "subsample"}
        again["embedding"] = result.facts["other_embeddings"][0]
        steps.append(link_button("Try your integrated embedding", "/new", "light", **again))
    return steps


def layout(job: Mapping[str, Any], result: Result, query: Mapping[str, str]) -> list[Any]:
    titles = {name: title for name, title in _TABLES.items() if name in result.tables}
    placeholders = figure_grid([dmc.Skeleton(h=500, radius=10, animate=False)] * 2)
    return [
        dmc.Group(id="clusters-shown", align="flex-end"),
        html.Div(placeholders, id="clusters-plots", className="streamed"),
        explorer.layout(job, query),
        html.Div(id="clusters-more", className="streamed"),
        table.layout(titles, query),
    ]


@callback(
    Output("clusters-plots", "children"),
    Output("clusters-more", "children"),
    Output("clusters-shown", "children"),
    Input("result-id", "data"),
    State("job", "data"),
)
def show_plots(_: str, job: dict[str, Any]) -> tuple:
    result = load_result(job["id"])
    figures = import_module(f"steadycell.plots.{result.analysis}").table_figures(result)
    cards = [
        figure_card(name, figure, picks=_PICKS.get(name, "")) for name, figure in figures.items()
    ]
    return figure_grid(cards[:2]), figure_grid(cards[2:]), _setting_chooser(job, result)


def _setting_chooser(job: Mapping[str, Any], result: Result) -> Any:
    if result.analysis == "cluster":
        rows, key = result.tables["settings"], "setting"
        name = "{n_pcs} PCs, {n_neighbors} neighbours, resolution {resolution:g}"
    else:
        rows, key, name = result.tables["resolutions"], "resolution", "resolution {resolution:g}"
    choices = {
        row[key]: f"{row['n_clusters']} clusters: {name.format(**row)}"
        + " (recommended)" * bool(row["recommended"])
        for row in rows.sort_values("n_clusters", kind="stable").to_dict("records")
    }
    return select(
        choices,
        rows.loc[rows["shown"], key].iloc[0],
        id="clusters-setting",
        label="Clusters shown",
        searchable=False,
        readOnly=job["access"] != "owner",
        w=560,
        maw="100%",
        **{"data-shown": str(rows.loc[rows["shown"], key].iloc[0])},
    )


clientside_callback(
    """(chosen, _, shown, job) => {
        const fromPlot = dash_clientside.callback_context.triggered_id?.figure;
        const value = fromPlot ? steadycell.clickedName() : chosen;
        if (typeof value !== "string" || value === shown || job.access !== "owner") return;
        steadycell.act("show-clusters", job.id, { value }).catch(steadycell.complain);
    }""",
    Input("clusters-setting", "value"),
    Input({"figure": ALL, "picks": "setting"}, "clickData"),
    State("clusters-setting", "data-shown"),
    State("job", "data"),
    prevent_initial_call=True,
)
