"""How the columns of a result's tables are named, ordered and written."""

from importlib import import_module
from typing import Any

import pandas as pd

from steadycell.plots.style import VERDICT_COLOURS
from steadycell.result import Result
from steadycell_ui.components.fields import value_title

# What a reader looks for first, in whichever table has it.
_FIRST = (
    *("gene", "gene_set", "verdict", "log2_fold_change", "p_adjusted", "support"),
    *("replication_probability", "pseudo_bulk_p_adjusted", "reason"),
)
_SHARES = {
    *("support", "support_low", "support_high", "replication_probability", "gene_ratio"),
    *("detected_group", "detected_versus", "share", "merge_share", "split_share"),
    *("main_sample_share", "frac_cells_stable", "recommended_share", "together"),
}
# Columns whose values are the names that scripts use.
_CODED = ("test", "method", "metric", "source", "generator")
_PIXELS_PER_LETTER = 7.5


def describe_column(result: Result, column: str) -> tuple[str, str]:
    """A column's label and what it means."""
    known = import_module(f"steadycell.plots.{result.analysis}").COLUMNS
    return known.get(column, (column[:1].upper() + column[1:].replace("_", " "), ""))


def column_definitions(result: Result, table: pd.DataFrame) -> list[dict[str, Any]]:
    """For AG Grid; `assets/grid.js` has the functions that they name."""
    columns = sorted(
        table, key=lambda name: (*_FIRST, name).index(name) if "verdict" in table else 0
    )
    top = readable(table.head(300))
    definitions = [_definition(top[name], *describe_column(result, name)) for name in columns]
    definitions[0] |= {"pinned": "left", "width": definitions[0]["minWidth"], "flex": 0}
    return definitions


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].map(value_title) for name in _CODED if name in rows})


def _definition(values: pd.Series, label: str, meaning: str) -> dict[str, Any]:
    formatter = "showShare" if values.name in _SHARES else "showValue"
    is_number = values.dtype.kind in "iuf"
    texts = [*label.split(), *(() if is_number else map(str, values))]
    definition = {
        "field": values.name,
        "headerName": label,
        "headerTooltip": meaning,
        "valueFormatter": {"function": f"{formatter}(params.value)"},
        "flex": 1,
        "minWidth": min(max(104, 32 + round(_PIXELS_PER_LETTER * max(map(len, texts)))), 380),
    }
    if is_number:
        return definition | {"type": "rightAligned"}
    if values.name == "verdict":
        renderer = {"cellRenderer": "Verdict", "cellRendererParams": {"colours": VERDICT_COLOURS}}
        return definition | renderer | {"minWidth": 140}
    return definition | {"tooltipField": values.name}
