"""Results written into the user's own object."""

import json

import pandas as pd
from anndata import AnnData

from steadycell.errors import InputError
from steadycell.io.gene_rows import names_as_read
from steadycell.io.write import storable
from steadycell.result import Result

_GENE_COLUMNS = ("log2_fold_change", "p_adjusted", "support", "verdict", "replication_probability")


def write_back(result: Result, adata: AnnData) -> None:
    for name, values in cell_results(result, adata.obs_names).items():
        adata.obs[name] = values
    genes = result.tables.get("de")
    # With several groups or tests a gene has several rows, which only `uns` can hold.
    if genes is not None and genes["gene"].is_unique:
        by_gene = storable(genes).set_index(genes["gene"].astype(str))
        by_gene = by_gene.reindex(names_as_read(adata.var))
        for column in by_gene.columns.intersection(_GENE_COLUMNS):
            adata.var[f"steadycell_{column}"] = by_gene[column].array
    tables = {
        name: storable(table.set_axis(table.index.astype(str)))
        for name, table in result.tables.items()
        if name != "cells"
    }
    adata.uns[f"steadycell_{result.analysis}"] = {
        **tables,
        "about": json.dumps(result.to_json()),
    }


def cell_results(result: Result, names: pd.Index) -> dict[str, pd.Series]:
    """The per-cell columns in the order of `names`; cells that were not analysed are missing."""
    if "cells" not in result.tables:
        return {}
    table = result.tables["cells"]
    table = storable(table.drop(columns="cell")).set_axis(table["cell"].astype(str))
    if not names.isin(table.index).any():
        raise InputError("None of these cells is in the result; their names differ.")
    prefix = "subsample" if result.analysis == "subsample" else "steadycell"
    return {f"{prefix}_{name}": values for name, values in table.reindex(names).items()}
