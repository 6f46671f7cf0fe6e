"""Beside the table of genes: the one that is picked or, until then, good ones to start with."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, callback, dcc, html

from steadycell.client import ApiError, PendingError
from steadycell.plots.de import violin_plot
from steadycell.plots.style import VERDICT_COLOURS
from steadycell.result import Result
from steadycell_ui.browser import in_turn
from steadycell_ui.components.figures import figure_card
from steadycell_ui.components.layout import (
    ask_again,
    dot,
    message,
    numbers,
    quiet,
    timer,
    working,
)
from steadycell_ui.results.fetch import load_result
from steadycell_ui.results.selection import picks

_SUGGESTED = 12


def layout() -> html.Section:
    return html.Section(
        [
            html.Div(dmc.Skeleton(h=300, animate=False), id="gene"),
            timer("gene-timer"),
            dcc.Store("gene-turn"),
        ],
        className="card",
    )


@callback(
    Output("gene", "children"),
    *in_turn(
        "gene",
        Input("picked-gene", "data"),
        Input("de-group", "value"),
        Input("de-test", "value"),
        Input("result-id", "data"),
        Input("gene-timer", "n_intervals"),
    ),
    State("job", "data"),
)
def show_gene(
    _turn: int, gene: str | None, group: str, test: str, _result: str, ticks: int, job: dict
) -> Any:
    result = load_result(job["id"])
    genes = result.tables["de"]
    genes = genes[(genes["group"] == group) & (genes["test"] == test)]
    if not gene:
        return dmc.Stack(_suggestions(result, genes, group), gap="xs")
    close = dmc.Button("Close", variant="subtle", size="compact-xs", **picks("gene", ""))
    parts: list[Any] = [dmc.Group([dmc.Title(gene, order=2, flex=1), close])]
    if len(rows := genes[genes["gene"] == gene]):
        parts += _verdict(rows.iloc[0])
    try:
        violins = violin_plot(result, gene, group=group)
        two_lines = [text.replace(" ", "<br>") for text in violins.layout.xaxis.ticktext]
        ticks_style = {"ticktext": two_lines, "tickangle": 0, "tickfont": {"size": 11}}
        violins.update_layout(height=290, xaxis=ticks_style)
        parts.append(figure_card("violins", violins, framed=False))
    except PendingError:
        ask_again("gene-timer", ticks)
        parts.append(working("Drawing it in synthetic samples…"))
    except ApiError as error:
        parts.append(message(str(error), "info"))
    return dmc.Stack(parts, gap="xs")


def _suggestions(result: Result, genes: pd.DataFrame, group: str) -> list[Any]:
    decided = result.facts["decided"]
    best = genes[genes["verdict"] == ("stable" if decided else "undecided")]
    parts = [
        dmc.Title("Strongest stable genes" if decided else "Strongest genes", order=2),
        quiet("Click a gene here, in a plot or in the table to see it in synthetic samples."),
    ]
    for word, side in (
        ("Higher", best["log2_fold_change"] > 0),
        ("Lower", best["log2_fold_change"] < 0),
    ):
        names = best.loc[side, "gene"].head(_SUGGESTED)
        buttons = [html.Button(name, **picks("gene", name)) for name in names]
        parts.append(dmc.Title(f"{word} in {group}", order=3, mt="xs"))
        parts.append(html.Div(buttons, className="chips") if buttons else quiet("None."))
    return parts


def _verdict(row: pd.Series) -> list[Any]:
    reason = f": {row['reason']}" if isinstance(row["reason"], str) and row["reason"] else ""
    verdict = [dot(VERDICT_COLOURS[row["verdict"]]), html.B(row["verdict"].capitalize()), reason]
    shares = {"support": row["support"], "chance to replicate": row["replication_probability"]}
    values = {"log2 fold change": f"{row['log2_fold_change']:+.2f}"}
    if row["verdict"] != "not significant":
        values |= {name: f"{share:.0%}" for name, share in shares.items() if pd.notna(share)}
    return [dmc.Text(verdict, size="sm"), numbers(values)]
