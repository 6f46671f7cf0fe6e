"""Cell annotations and sample sheets, matched by name to the data they describe."""

from typing import Any

import pandas as pd
from anndata import AnnData


def annotate(data: AnnData, table: Any) -> AnnData:
    """`data` with the table's columns among its annotations. The counts are shared, not copied."""
    if not isinstance(table, pd.DataFrame):
        table = pd.read_csv(table, index_col=0, dtype=str, keep_default_na=False)
    added = table.reindex(data.obs_names).astype("category")
    obs = data.obs.drop(columns=added.columns, errors="ignore").join(added)
    return AnnData(data.X, obs=obs, var=data.var, obsm=dict(data.obsm), uns=dict(data.uns))
