"""What a file brings to an analysis of clusters: its own labels, samples and embeddings."""

import re
from collections.abc import Iterable

import pandas as pd

from steadycell.analyses.outline import label_column
from steadycell.errors import InputError

_PCA = re.compile(r"(X_)?pca", re.IGNORECASE)
_INTEGRATED = re.compile("harmony|scvi|scanvi|scanorama|integrated|mnn|corrected", re.IGNORECASE)
_MAP = re.compile("umap|tsne|t-sne|draw_graph|spatial", re.IGNORECASE)


def scored_annotations(
    annotations: pd.DataFrame, group_by: str | None, sample_by: str | None
) -> pd.DataFrame:
    """The columns `group` and `sample` of a `Sweep`, as far as they were asked for."""
    asked = {"group": group_by, "sample": sample_by}
    columns = {key: label_column(annotations, name) for key, name in asked.items() if name}
    if "group" in columns and len(columns["group"].cat.categories) < 2:
        raise InputError(
            f"'{group_by}' gives these cells fewer than two different labels, so there are no "
            "clusters in it to score. Choose another annotation, or none."
        )
    return pd.DataFrame(columns, index=annotations.index)


def integrated_embeddings(names: Iterable[str]) -> list[str]:
    """Embeddings whose names say that batches were removed; two-dimensional maps are not."""
    return [name for name in names if _INTEGRATED.search(name) and not _MAP.search(name)]


def default_embedding(names: Iterable[str]) -> str | None:
    """The file's PCA, else its first integrated embedding."""
    names = list(names)
    return next(iter([*filter(_PCA.fullmatch, names), *integrated_embeddings(names)]), None)
