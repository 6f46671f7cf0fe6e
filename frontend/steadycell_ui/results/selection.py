"""What is selected on a result page. Plots and tables write it here, and read it from here."""

from collections.abc import Mapping
from typing import Any

from dash import ALL, Input, Output, clientside_callback, dcc

from steadycell_ui.browser import keep_in_address
from steadycell_ui.components.layout import store


def stores(query: Mapping[str, str]) -> list[dcc.Store]:
    return [
        store("picked-gene", query.get("gene")),
        store("picked-cluster", query.get("cluster")),
        dcc.Store("lassoed-genes"),
    ]


def picks(kind: str, name: str) -> dict[str, Any]:
    """For a button that picks a gene or a cluster, or with an empty name lets go of it."""
    return {"data-pick": kind, "data-name": name}


for _kind in ("gene", "cluster"):
    clientside_callback(
        "() => steadycell.clickedName()",
        Output(f"picked-{_kind}", "data"),
        Input({"figure": ALL, "picks": _kind}, "clickData"),
        prevent_initial_call=True,
    )
    keep_in_address(**{_kind: Input(f"picked-{_kind}", "data")})

clientside_callback(
    "() => steadycell.lassoedNames()",
    Output("lassoed-genes", "data"),
    Input({"figure": ALL, "picks": "gene"}, "selectedData"),
    prevent_initial_call=True,
)
