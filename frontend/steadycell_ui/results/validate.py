"""What a check of the model shows."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, html

from steadycell.plots import validate as plots
from steadycell.result import Result
from steadycell_ui.components.actions import does
from steadycell_ui.components.figures import figure_card, figure_grid
from steadycell_ui.components.layout import card, link_button, plain_table, quiet
from steadycell_ui.results import table
from steadycell_ui.results.fetch import load_result

_TABLES = {
    "generators": "Against real donors",
    "genes": "Genes",
    "donor_genes": "Genes in real donors",
    "metrics": "All metrics",
}


def explanation(result: Result) -> Any:
    return quiet(
        "The other analyses can be trusted as far as synthetic samples look like your cells and "
        "vary as real samples do. Each check below compares one side of that."
    )


def next_steps(job: Mapping[str, Any], result: Result) -> list[Any]:
    steps = [link_button("Ask a question of these data", "/new", like=job["id"], question="")]
    scale = result.facts["suggested_scale"]
    if scale is not None and job["bulk"]:
        target = {"dataset": job["bulk"], "scale": round(scale, 2)}
        text = f"Save the bulk as a reference with λ = {scale:.2f}"
        steps.append(dmc.Button(text, variant="light", **does("name-reference", target)))
    return steps


def layout(job: Mapping[str, Any], result: Result, query: Mapping[str, str]) -> list[Any]:
    titles = {name: title for name, title in _TABLES.items() if name in result.tables}
    return [
        dmc.Stack(id="validate-checks"),
        html.Div(dmc.Skeleton(h=500, animate=False), id="validate-plots", className="streamed"),
        table.layout(titles, query),
    ]


@callback(
    Output("validate-checks", "children"),
    Output("validate-plots", "children"),
    Input("result-id", "data"),
    State("job", "data"),
)
def show_checks(_: str, job: dict[str, Any]) -> tuple:
    result = load_result(job["id"])
    rows = [
        [
            [dmc.Text(check.check, size="sm", fw=600), quiet(check.meaning)],
            f"{check.value:.2f}",
            check.needed,
            _outcome(check.passed),
        ]
        for check in result.tables["checks"].itertuples()
    ]
    figures = plots.figures(result)
    cards = [figure_card(name, figure) for name, figure in figures.items()]
    checks = plain_table(["Check", "Found", "Needed", "Outcome"], rows)
    return card("Checks", checks), figure_grid(cards)


def _outcome(passed: bool) -> dmc.Text:
    text, colour = ("✓ Passed", "#0b6e4f") if passed else ("✕ Failed", "#a61e1e")
    return dmc.Text(text, c=colour, size="sm", fw=600, style={"whiteSpace": "nowrap"})
