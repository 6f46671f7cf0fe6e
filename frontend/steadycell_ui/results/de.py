"""What a differential expression result shows."""

from collections.abc import Collection, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, clientside_callback, dcc, html

from steadycell.analyses.de.parameters import TEST_TITLES
from steadycell.plots import de as plots
from steadycell.plots.style import VERDICT_COLOURS
from steadycell.result import Result
from steadycell_ui.browser import in_turn, keep_in_address
from steadycell_ui.components.actions import does
from steadycell_ui.components.fields import select
from steadycell_ui.components.figures import figure_card, figure_grid
from steadycell_ui.components.layout import (
    dot,
    link_button,
    quiet,
)
from steadycell_ui.results import explorer, gene_panel, table
from steadycell_ui.results.fetch import load_result

_TABLES = {
    "de": "Genes",
    "pathways": "Pathways",
    "comparisons": "Counts of verdicts",
    "left_out": "Genes left out",
}
_VERDICTS = {
    "stable": "significant in your sample, and again in nearly every synthetic donor",
    "sensitive": "significant in your sample, but not reliably so in synthetic donors",
    "undecided": "significant in your sample; a verdict needs 40 synthetic samples",
}


def explanation(result: Result) -> Any:
    verdicts = ["stable", "sensitive"] if result.facts["decided"] else ["undecided"]
    return [
        quiet([dot(VERDICT_COLOURS[verdict]), html.B(verdict.capitalize()), f": {meaning}."])
        for verdict, meaning in _VERDICTS.items()
        if verdict in verdicts
    ]


def next_steps(job: Mapping[str, Any], result: Result) -> list[Any]:
    steps = [dmc.Button("See their pathways", id="de-to-pathways", variant="light")]
    if result.facts["question"] == "markers":
        steps.append(
            dmc.Button("Name the groups", variant="light", **does("name-groups", job["id"]))
        )
    if not job["cells_b"]:
        check = {"like": job["id"], "question": "validate"}
        steps.append(link_button("Check that the model fits", "/new", "light", **check))
    return steps


def layout(job: Mapping[str, Any], result: Result, query: Mapping[str, str]) -> list[Any]:
    facts = result.facts
    tabs = {"genes": "Stable genes", "changes": "Fold changes", "ranks": "Ranks"}
    tabs |= {"pathways": "Pathways"} | (
        {"groups": "All groups"} if len(facts["groups"]) > 1 else {}
    )
    offered = {"group": facts["groups"], "test": facts["tests"]}
    one = {key: query[key] if query.get(key) in of else of[0] for key, of in offered.items()}
    choosers = [
        _chooser("group", "Markers of", facts["groups"], one),
        _chooser("test", "Test", {test: TEST_TITLES[test] for test in facts["tests"]}, one),
    ]
    tab_list = dmc.TabsList([dmc.TabsTab(title, value=name) for name, title in tabs.items()])
    shown = query["plots"] if query.get("plots") in tabs else "genes"
    plots_area = html.Div(_placeholders(), id="de-plots", className="streamed")
    return [
        dmc.Group(
            [dmc.Tabs(tab_list, id="de-tab", value=shown, flex="1 1 460px"), *choosers],
            align="flex-end",
        ),
        plots_area,
        dcc.Store("de-plots-turn"),
        html.Div(
            [table.layout(_TABLES, query, one), gene_panel.layout()], className="beside-table"
        ),
        explorer.layout(job, query),
    ]


def _placeholders() -> html.Div:
    return figure_grid([dmc.Skeleton(h=500, radius=10, animate=False)] * 2)


def _chooser(name: str, label: str, choices: Collection[str], chosen: Mapping[str, str]) -> Any:
    hidden = "none" if len(choices) == 1 else None
    return dmc.Box(
        select(choices, chosen[name], id=f"de-{name}", label=label, w=230), display=hidden
    )


@callback(
    Output("de-plots", "children"),
    *in_turn(
        "de-plots",
        Input("de-tab", "value"),
        Input("de-group", "value"),
        Input("de-test", "value"),
        Input("picked-gene", "data"),
        Input("result-id", "data"),
    ),
    State("job", "data"),
)
def show_plots(
    _turn: int, tab: str, group: str, test: str, gene: str | None, _result: str, job: dict
) -> Any:
    result = load_result(job["id"])
    one = {"group": group, "test": test}
    if tab == "pathways":
        cards = [figure_card("pathways", plots.pathway_plot(result, **one), wide=True)]
    elif tab == "groups":
        cards = [figure_card("markers", plots.markers_plot(result, test=test), wide=True)]
    elif tab == "changes":
        figure = plots.fold_change_plot(result, **one, gene=gene)
        cards = [figure_card("fold_changes", figure, picks="gene", wide=True)]
    elif tab == "ranks":
        ranks = plots.rank_plot(result, group=group, gene=gene)
        several = len(result.facts["tests"]) > 1
        cards = [
            figure_card("ranks", ranks, picks="gene", wide=several),
            figure_card("lengths", plots.length_plot(result, **one), wide=several),
        ]
    else:
        cards = [
            figure_card("intervals", plots.interval_plot(result, **one, gene=gene), picks="gene"),
            figure_card("volcano", plots.volcano_plot(result, **one, gene=gene), picks="gene"),
        ]
    return figure_grid(cards)


clientside_callback(
    "(group, test) => { steadycell.set('table-filter', { data: { group, test } }); }",
    Input("de-group", "value"),
    Input("de-test", "value"),
    prevent_initial_call=True,
)
clientside_callback(
    """(clicks) => {
        if (!clicks) return;
        steadycell.set("de-tab", { value: "pathways" });
        steadycell.set("table-name", { value: "pathways" });
    }""",
    Input("de-to-pathways", "n_clicks"),
    prevent_initial_call=True,
)
keep_in_address(
    plots=Input("de-tab", "value"), group=Input("de-group", "value"), test=Input("de-test", "value")
)
