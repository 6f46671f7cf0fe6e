"""Is this bulk a fair reference? In brief for the form, and in full with its evidence."""

from collections.abc import Callable, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, html, set_props

from steadycell.client import ApiError, PendingError
from steadycell.plots.datasets import bulk_figures
from steadycell.references.check import BulkCheck
from steadycell_ui.browser import api
from steadycell_ui.components.fields import options
from steadycell_ui.components.figures import figure_card, figure_grid
from steadycell_ui.components.layout import (
    Tone,
    ask_again,
    bullets,
    card,
    link,
    message,
    quiet,
    store,
    timer,
    working,
)

_TONES: dict[str, Tone] = {"fair": "good", "doubtful": "warning", "poor": "error"}
_UNMATCHED_NAMED = 10
# In place of a group: count the differences between groups as variation too.
ALL_SAMPLES = "all"
ALL_SAMPLES_TITLE = "All samples, as one group"


def panel(query: dict[str, str | None] | None = None, *, brief: bool = False) -> html.Div:
    """Shows the check that the store `bulk-query` asks for, in `Client.check_bulk`'s keywords."""
    marks: dict[str, Any] = {"data-brief": brief}
    return html.Div(
        [
            html.Div(id="bulk-check", **marks),
            store("bulk-query", query),
            timer("bulk-timer"),
        ]
    )


@callback(
    Output("bulk-check", "children"),
    Input("bulk-query", "data"),
    Input("bulk-timer", "n_intervals"),
    Input("bulk-check", "data-brief"),
)
def show_check(query: dict[str, Any] | None, ticks: int, brief: bool) -> Any:
    if not query:
        return None
    try:
        check = BulkCheck.model_validate(api().check_bulk(**query, wait=0.3))
    except PendingError:
        ask_again("bulk-timer", ticks)
        first_use = " A public tissue is downloaded on its first use." * bool(query.get("tissue"))
        return working(f"Checking whether this is a fair reference…{first_use}")
    except ApiError as error:
        return message(str(error), "error", "This cannot be used as a reference")
    show: Callable[..., Any] = _in_brief if brief else _in_full
    return show(check, query)


def _in_brief(check: BulkCheck, query: Mapping[str, Any]) -> Any:
    lines: list[Any] = [bullets(check.warnings)] if check.warnings else []
    evidence = link("See the evidence", "/bulk-check", **query)
    lines.append(dmc.Text([_match_sentence(check), " ", evidence], size="sm"))
    return message(dmc.Stack(lines, gap=6), _TONES[check.verdict], check.summary)


def _in_full(check: BulkCheck, query: Mapping[str, Any]) -> Any:
    if query.get("group") != ALL_SAMPLES:
        groups = {one.name: f"{one.name} ({one.n_samples})" for one in check.groups}
        groups |= {} if check.group_by else {ALL_SAMPLES: ALL_SAMPLES_TITLE}
        set_props("check-group", {"data": options(groups), "disabled": len(check.groups) < 2})
    verdict = message(
        check.warnings and bullets(check.warnings), _TONES[check.verdict], check.summary
    )
    cards = [figure_card(name, figure) for name, figure in bulk_figures(check).items()]
    notes = list(check.notes)
    if check.match and check.match.unmatched:
        names = ", ".join(check.match.unmatched[:_UNMATCHED_NAMED])
        notes.append(f"The most expressed genes of the cells that the bulk lacks: {names}.")
    done = bullets(notes) if notes else quiet("Every sample is used, as one group.")
    return dmc.Stack([verdict, figure_grid(cards), card("How the bulk is used", done)])


def _match_sentence(check: BulkCheck) -> str:
    if (match := check.match) is None:
        return "Choose your cells to see how their genes match."
    return (
        f"{match.n_matched:,} of your {match.n_cell_genes:,} genes, with "
        f"{match.share_of_counts:.0%} of the counts, are in it."
    )
