"""Cell annotations and sample sheets, matched by name to the data they describe."""

from typing import Any

import pandas as pd


def read_annotations(source: Any, names: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    if not isinstance(source, pd.DataFrame):
        source = pd.read_csv(source, index_col=0, dtype=str, keep_default_na=False)
    return source.reindex(names).astype("category"), []
