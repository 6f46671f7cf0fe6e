"""R's matrices and data frames as SciPy's and pandas'."""

from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import RObjectType

from steadycell.io import limits
from steadycell.io.formats.r_parser import NA_INTEGER, Node
from steadycell.io.found import Sparse
from steadycell.io.labels import as_texts
from steadycell.io.matrices import compressed_rows, from_dense, from_entries, narrowed

_DENSE_BLOCK = 1 << 22


def shape_of(node: Node | None) -> tuple[int, int] | None:
    """The shape of a matrix that is held in the file; None for anything else."""
    if node is None:
        return None
    size = node.get("dim") if node.is_numbers else node.get("Dim") if node.get("x") else None
    if size is None or len(size.value) != 2 or 0 in size.value:
        return None
    return int(size.value[0]), int(size.value[1])


def values_of(matrix: Node) -> Any:
    return matrix.value if matrix.is_numbers else matrix["x"].value


def names_of(matrix: Node) -> tuple[list[str], list[str]]:
    """Row and column names; an empty list where there are none."""
    names = matrix.get("dimnames") or matrix.get("Dimnames")
    rows, columns = (Node(item).value or [] for item in names.value) if names else ([], [])
    return rows, columns


def read_transposed(matrix: Node) -> Sparse:
    """Columns × rows, which is how R lays a matrix out, and how cells × genes come of it."""
    n_rows, n_columns = shape_of(matrix) or (0, 0)
    limits.check_matrix(max(n_rows, n_columns), min(n_rows, n_columns))
    values, shape = values_of(matrix), (n_columns, n_rows)
    slots = {name: narrowed(node.value) for name in "ijp" if (node := matrix.get(name))}
    if not slots:
        step = max(1, _DENSE_BLOCK // n_rows) * n_rows
        starts = range(0, len(values), step)
        return from_dense((values[at : at + step].reshape(-1, n_rows) for at in starts), n_rows)
    if "p" not in slots:
        return from_entries(narrowed(values), slots["j"], slots["i"], shape)
    if "i" in slots:
        return compressed_rows(narrowed(values), slots["i"], slots["p"], shape)
    return compressed_rows(narrowed(values), slots["j"], slots["p"], (n_rows, n_columns)).T


def read_frame_of(node: Node) -> pd.DataFrame:
    """A data.frame or a Bioconductor DataFrame, without columns that hold tables or lists."""
    members = (node.get("listData") or node).items()
    columns = {name: column_of(member) for name, member in members.items()}
    table = pd.DataFrame({name: values for name, values in columns.items() if values is not None})
    names = node.get("row.names") or node.get("rownames")
    # Automatic row names are stored as a missing value and their count.
    if names is None or (names.is_numbers and NA_INTEGER in names.value[:1]):
        return table
    index = pd.Index(as_texts(names.value[:]), dtype=object)
    return table.set_axis(index) if len(table.columns) else pd.DataFrame(index=index)


def column_of(node: Node) -> Any:
    if node.type == RObjectType.STR:
        return np.array(node.value, dtype=object)
    if not node.is_numbers or (shape_of(node) or (0, 1))[1] > 1:
        return None
    values = node.value[:]
    if node.type == RObjectType.REAL:
        return values
    is_missing = values == NA_INTEGER
    if node.type == RObjectType.LGL:
        return pd.Categorical.from_codes(np.where(is_missing, -1, values != 0), ["FALSE", "TRUE"])
    if node.get("levels"):
        return pd.Categorical.from_codes(np.where(is_missing, 0, values) - 1, node.texts("levels"))
    return np.where(is_missing, np.nan, values) if is_missing.any() else values


def read_embedding(matrix: Node, cells: pd.Index) -> np.ndarray:
    """Rows in the order of `cells`, missing where the embedding lacks one."""
    places = values_of(matrix)[:].reshape(shape_of(matrix), order="F")
    names = pd.Index(names_of(matrix)[0])
    if not names.is_unique or not names.isin(cells).any():
        return places
    return pd.DataFrame(places, index=names).reindex(cells).to_numpy()
