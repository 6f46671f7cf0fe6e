"""What the cells of a result can be coloured by.

A colouring is named `result:COLUMN`, `file:ANNOTATION`, `added:ANNOTATION` or `gene`.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from steadycell.analyses.outline import MAX_LEVELS
from steadycell.client import ApiError
from steadycell.result import Result
from steadycell_ui.browser import api
from steadycell_ui.components.fields import options
from steadycell_ui.results.columns import describe_column
from steadycell_ui.results.fetch import gene_values

_RESULT_COLUMNS = (
    "cluster",
    "stability",
    "entropy_stability",
    "own_stability",
    "default_cluster",
    "default_stability",
)


def choices(job: Mapping[str, Any], result: Result, gene: str | None) -> list[dict[str, Any]]:
    """Grouped options for a select, with the most telling first."""
    cells = result.tables.get("cells", pd.DataFrame())
    own = {f"result:{c}": describe_column(result, c)[0] for c in _RESULT_COLUMNS if c in cells}
    annotations = result.view("annotations").drop(columns="cell")
    names = [name for name, values in annotations.items() if _can_colour(values)]
    compared = [result.parameters.get(name) for name in ("group_by", "condition_by")]
    names.sort(key=lambda name: (name not in compared, annotations[name].dtype.kind in "iuf"))
    labels = {f"file:{name}": name for name in names}
    labels |= {f"added:{name}": name for name in _added(job) if name not in annotations}
    groups = {"This result": own, "Annotations": labels, "Gene": {"gene": gene} if gene else {}}
    return [{"group": title, "items": options(items)} for title, items in groups.items() if items]


def labels_or_scores(job: Mapping[str, Any], result: Result, colouring: str) -> pd.Series:
    """The values of any colouring but a gene, indexed by cell."""
    source, _, column = colouring.partition(":")
    if source == "result":
        values = result.tables["cells"].set_index("cell")[column]
        return values.rename(describe_column(result, column)[0])
    table = result.view("annotations") if source == "file" else api().annotations(job["cells"])
    return table.set_index("cell")[column]


def real_expression(job: Mapping[str, Any], result: Result, gene: str) -> pd.Series:
    if job["cells_b"]:
        values = result.view("expression", gene=gene, samples=0).set_index("cell")["real"]
    else:
        values = gene_values(job["id"], gene).set_index("cell")["value"]
    return values.rename(f"{gene} (log-normalised)")


def _can_colour(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" or 0 < values.nunique() <= MAX_LEVELS


def _added(job: Mapping[str, Any]) -> list[str]:
    """Labels added since the job began, unless the viewer was given only the result."""
    if job["cells_b"]:
        return []
    try:
        return api().dataset(job["cells"])["added_annotations"]
    except ApiError as error:
        if error.status not in (401, 404):
            raise
        return []
