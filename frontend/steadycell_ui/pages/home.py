"""Home: somewhere to start, and the user's analyses and data sets."""

from collections.abc import Mapping

import dash_mantine_components as dmc
from dash import ALL, Input, Output, callback, ctx, html

from steadycell_ui.actions.jobs import is_active
from steadycell_ui.browser import api, go, keep_in_address
from steadycell_ui.components.actions import action, does
from steadycell_ui.components.dropzone import dropzone
from steadycell_ui.components.layout import (
    Page,
    ask_again,
    card,
    empty,
    link_button,
    quiet,
    timer,
)
from steadycell_ui.components.lists import dataset_list, job_list


def page(query: Mapping[str, str]) -> Page:
    api().me()
    hero = [
        dmc.Title("Which of your findings would hold in the next donor?", order=1),
        dmc.Text(
            "steadycell learns from bulk RNA-seq how donors differ, makes synthetic donors from "
            "your cells, and repeats your analysis on each. What comes back every time is stable.",
            c="dimmed",
            className="prose",
        ),
        dmc.Group(
            [
                link_button("New analysis", "/new"),
                dmc.Button("Try the example", variant="default", **does("try-example")),
                quiet("The example is a small simulated data set."),
            ],
            gap="xs",
        ),
    ]
    zones = [dropzone(kind, {"home-upload": kind}) for kind in ("cells", "bulk")]
    search = dmc.TextInput(
        id="home-search",
        value=query.get("search", ""),
        placeholder="Search by name",
        debounce=250,
        w=240,
        **{"aria-label": "Search analyses and data sets"},
    )
    content = [
        html.Div(hero, className="hero"),
        html.Div(zones, className="two"),
        card("Analyses", html.Div(id="home-jobs"), beside=search),
        card("Data sets", html.Div(id="home-datasets")),
        timer("home-timer", 2000),
    ]
    return Page("Home", dmc.Stack(content))


@callback(
    Output("home-jobs", "children"),
    Output("home-datasets", "children"),
    Input("home-search", "value"),
    Input("home-timer", "n_intervals"),
)
def show_lists(search: str, ticks: int) -> tuple:
    search = search.strip()
    jobs, datasets = api().jobs(search=search or None), api().datasets(search=search or None)
    if any(map(is_active, jobs)) or any(dataset["status"] == "reading" for dataset in datasets):
        ask_again("home-timer", ticks)
    no_jobs = "No analysis has that in its name." if search else "Your results will be kept here."
    no_data = "No data set has that in its name." if search else "Drop a file above to begin."
    return (
        job_list(jobs) if jobs else empty(no_jobs),
        dataset_list(datasets) if datasets else empty(no_data),
    )


@callback(Input({"home-upload": ALL}, "data"), prevent_initial_call=True)
def open_upload(_: list) -> None:
    if dataset := ctx.triggered and ctx.triggered[0]["value"]:
        go(f"/datasets/{dataset}")


@action("try-example")
def try_example(_: None) -> None:
    inputs = {role: dataset["id"] for role, dataset in api().example().items()}
    cells, _bulk = (api().wait_until_read(inputs[role], wait=1) for role in ("cells", "bulk"))
    groups = list(cells["description"]["annotations"]["cell_type"])[:2]
    job = api().submit(
        "de",
        parameters={"group_by": "cell_type", "groups": groups, "pathways": "none"},
        name=f"Simulated example: {groups[0]} against {groups[1]}",
        **inputs,
    )
    go(f"/jobs/{job['id']}")


keep_in_address(search=Input("home-search", "value"))
