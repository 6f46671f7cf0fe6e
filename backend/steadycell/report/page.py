"""The report's page."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from steadycell.analyses.parameters import parameters_class
from steadycell.report.methods import methods_paragraph, references
from steadycell.report.repeat import python_code, shell_command
from steadycell.result import CAVEAT, Result

_TABLE_ROWS = 25
# The tables worth reading on a page; the others hold a row for each cell, or only feed figures.
_TABLE_TITLES = {
    "comparisons": "Comparisons",
    "de": "Genes",
    "pathways": "Pathways",
    "methods": "Clustering methods",
    "settings": "Settings of the grid",
    "resolutions": "Resolutions",
    "clusters": "Clusters",
    "own_clusters": "Your own clusters",
    "checks": "Checks",
    "generators": "Generators",
    "samples": "Synthetic samples",
}
# These two are too wide for a page.
_MAIN_COLUMNS = {
    "de": "gene group test verdict log2_fold_change p_adjusted interval_length support "
    "replication_probability pseudo_bulk_p_adjusted",
    "pathways": "gene_set group test verdict n_overlap gene_ratio p_adjusted",
}


def render_report(result: Result, sources: Mapping[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("steadycell.report", "."), autoescape=True, undefined=StrictUndefined
    )
    cls = parameters_class(result.analysis)
    figures = [
        # Plotly's JSON spells <, > and / as escapes, so it cannot end the script element.
        {**figure.layout.meta, "json": Markup(figure.to_json())}
        for figure in result.figures.values()
    ]
    return environment.get_template("report.html").render(
        result=result,
        question=(cls.__doc__ or "").splitlines()[0],
        caveat=CAVEAT if cls.needs_bulk else "",
        figures=figures,
        tables=[_table(result, name) for name in _TABLE_TITLES if len(result.tables.get(name, ()))],
        settings={
            field.title or name: _text(result.parameters[name])
            for name, field in cls.model_fields.items()
            if result.parameters[name] not in (None, [])
        },
        methods=methods_paragraph(result),
        references=references(result),
        command=shell_command(result, sources),
        code=python_code(result, sources),
        plotly=Markup(get_plotlyjs()),
    )


def _table(result: Result, name: str) -> dict[str, Any]:
    table = result.tables[name]
    labels = getattr(import_module(f"steadycell.plots.{result.analysis}"), "COLUMNS", {})
    shown = table.filter(_MAIN_COLUMNS[name].split()) if name in _MAIN_COLUMNS else table
    if name == "de":
        # The top of each comparison, and not just of the first.
        parts = shown.groupby(["group", "test"], observed=True, sort=False)
        shown = parts.head(max(_TABLE_ROWS // parts.ngroups, 3))
    shown = shown.head(8 * _TABLE_ROWS if name != "pathways" else _TABLE_ROWS)
    return {
        "title": _TABLE_TITLES[name],
        "file": f"{name}.csv",
        "n_rows": len(table),
        "columns": [labels.get(key, (key.replace("_", " ").capitalize(), "")) for key in shown],
        "rows": [[_text(value) for value in row] for row in shown.itertuples(index=False)],
    }


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.3g}" if abs(float(value)) < 1000 else f"{value:.0f}"
    return str(value)
