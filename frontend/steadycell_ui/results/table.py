"""A result's tables in one grid. Rows are searched and sorted here and sent a block at a time,
so that a table of any length opens at once."""

from collections.abc import Mapping
from typing import Any

import dash_ag_grid as dag
import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, callback, clientside_callback, dcc, html, remount
from dash.exceptions import PreventUpdate

from steadycell.plots.style import VERDICT_COLOURS
from steadycell_ui.browser import in_turn, keep_in_address, url
from steadycell_ui.components.fields import select
from steadycell_ui.components.layout import bullets, card, folded, quiet, small_buttons
from steadycell_ui.results.columns import column_definitions, readable
from steadycell_ui.results.fetch import load_result

_HEIGHT = 400
_GRID = {
    "theme": {"function": "steadycellTheme(themeQuartz)"},
    "cacheBlockSize": 100,
    "maxBlocksInCache": 20,
    "animateRows": False,
    "localeText": {"noRowsToShow": "No row to show"},
    "maxConcurrentDatasourceRequests": 1,
    "tooltipShowDelay": 300,
    "enableCellTextSelection": True,
    "suppressFieldDotNotation": True,
    "suppressMovableColumns": True,
    "suppressContentVisibilityAuto": True,  # or a screen reader misses a table below the fold
}


def layout(
    titles: Mapping[str, str], query: Mapping[str, str], filters: dict | None = None
) -> html.Section:
    """`titles` names the tables to offer, and `filters` a value for columns that they may have."""
    shown = query["table"] if query.get("table") in titles else next(iter(titles))
    controls = [
        select(titles, shown, id="table-name", w=250, **{"aria-label": "Table"}),
        dmc.TextInput(
            id="table-search",
            value=query.get("search", ""),
            placeholder="Search by name",
            debounce=250,
            flex="1 1 160px",
            **{"aria-label": "Search the table"},
        ),
    ]
    return card(
        "Tables",
        dmc.Group(controls, gap="xs"),
        html.Div(dmc.Skeleton(h=_HEIGHT, animate=False), id="table-grid"),
        dcc.Store("table-grid-turn"),
        dmc.Group(id="table-count", gap="xs"),
        folded("What the columns mean", html.Div(id="table-columns")),
        dcc.Store("table-filter", data=filters or {}),
        dcc.Store("table-refreshed"),
        beside=html.Div(id="table-downloads"),
    )


@callback(
    Output("table-grid", "children"),
    Output("table-columns", "children"),
    Output("table-downloads", "children"),
    *in_turn("table-grid", Input("table-name", "value")),
    State("table-filter", "data"),
    State("job", "data"),
)
def show_grid(_turn: int, name: str, filters: dict[str, str], job: dict[str, Any]) -> tuple:
    result = load_result(job["id"])
    table = result.tables[name]
    definitions = column_definitions(result, table.drop(columns=[*filters], errors="ignore"))
    meanings = [
        [html.B(f"{column['headerName']}. "), column["headerTooltip"]]
        for column in definitions
        if column["headerTooltip"]
    ]
    addresses = {
        "CSV": url(f"/api/v1/jobs/{job['id']}/tables/{name}.csv"),
        "Excel": url(f"/api/v1/jobs/{job['id']}/exports/xlsx", table=name),
    }
    buttons = {
        form: {"data-download": address, "aria-label": f"Download the whole table as {form}"}
        for form, address in addresses.items()
    }
    grid = dag.AgGrid(
        id="table",
        rowModelType="infinite",
        columnDefs=definitions,
        defaultColDef={"wrapHeaderText": True, "autoHeaderHeight": True},
        dashGridOptions=_GRID,
        eventListeners={event: ["pickRow(params)"] for event in ("cellClicked", "cellKeyDown")},
        style={"height": _HEIGHT},
    )
    return remount(grid), bullets(meanings), small_buttons(buttons)


@callback(
    Output("table", "getRowsResponse"),
    Output("table-count", "children"),
    Input("table", "getRowsRequest", allow_optional=True),
    State("table-name", "value"),
    State("table-search", "value"),
    State("table-filter", "data"),
    State("lassoed-genes", "data"),
    State("job", "data"),
    prevent_initial_call=True,
)
def send_rows(
    request: dict[str, Any] | None,
    name: str,
    search: str,
    filters: dict[str, str],
    genes: list[str] | None,
    job: dict[str, Any],
) -> tuple:
    if not request:
        raise PreventUpdate
    table = _filtered(load_result(job["id"]).tables[name], filters)
    lassoed = bool(genes) and "gene" in table
    rows = find_rows(table[table["gene"].isin(genes)] if lassoed else table, search)
    for order in request["sortModel"]:
        if order["colId"] in rows:
            rows = rows.sort_values(order["colId"], ascending=order["sort"] == "asc", kind="stable")
    share = f"{len(rows):,} of {len(table):,}" if len(rows) < len(table) else f"{len(table):,}"
    count = [quiet(f"{share} row{'s' * (len(table) != 1)}{', from your lasso' * lassoed}")]
    if lassoed:
        count.append(dmc.Button("Show all", id="table-all", variant="subtle", size="compact-xs"))
    block = rows.iloc[request["startRow"] : request["endRow"]]
    return {"rowData": _records(block), "rowCount": len(rows)}, count


def find_rows(table: pd.DataFrame, search: str) -> pd.DataFrame:
    """Rows with the text in a name or label; exact matches first. A verdict finds only itself."""
    search = search.strip().lower()
    if not search:
        return table
    if search in VERDICT_COLOURS and "verdict" in table:
        return table[table["verdict"] == search]
    exact, partial = pd.Series(False, table.index), pd.Series(False, table.index)
    for column in table:
        if table[column].dtype.kind not in "biuf" and column != "reason":
            text = table[column].astype("string").str.lower().fillna("")
            exact |= text == search
            partial |= text.str.contains(search, regex=False)
    return pd.concat([table[exact], table[partial & ~exact]])


def _filtered(table: pd.DataFrame, filters: Mapping[str, Any]) -> pd.DataFrame:
    for column, value in filters.items():
        if column in table:
            table = table[table[column] == value]
    return table


def _records(rows: pd.DataFrame) -> list[dict]:
    return readable(rows).astype(object).where(rows.notna(), None).to_dict("records")


@callback(
    Output("table", "dashGridOptions"),
    Input("picked-gene", "data"),
    Input("picked-cluster", "data"),
    Input("table-filter", "data"),
    Input("result-id", "data"),
    State("table-name", "value"),
    State("job", "data"),
)
def pin_picked_row(
    gene: str | None, cluster: str | None, filters: dict, _: str, name: str, job: dict[str, Any]
) -> dict[str, Any]:
    pinned = []
    if gene or cluster:
        table = load_result(job["id"]).tables[name]
        column, value = ("cluster", cluster) if "cluster" in table else ("gene", gene)
        if column in table and name != "cells":
            pinned = _records(_filtered(table, {**filters, column: value}).head(1))
    return _GRID | {"pinnedTopRowData": pinned}


clientside_callback(
    "() => { steadycell.refreshGrid('table'); return Date.now(); }",
    # An output keeps Dash from calling this on a page that has no table yet.
    Output("table-refreshed", "data"),
    Input("table-search", "value"),
    Input("table-filter", "data"),
    Input("lassoed-genes", "data"),
    Input("result-id", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    "(clicks) => { clicks && steadycell.set('lassoed-genes', { data: null }); }",
    Input("table-all", "n_clicks"),
    prevent_initial_call=True,
)
keep_in_address(table=Input("table-name", "value"), search=Input("table-search", "value"))
