"""Looking genes up in a stored data set, which is quick enough for a request."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from fastapi import Query

from steadycell.errors import InputError
from steadycell.io.stored import load_gene, load_gene_names, load_qc

Search = Annotated[str, Query(max_length=200)]
Limit = Annotated[int, Query(ge=1, le=1_000_000)]
DEFAULT_LIMIT = 50


def search_genes(folder: Path, search: str, limit: int) -> list[str]:
    """The name itself, then names that start with it, then the rest, each shortest first."""
    names, lowered = _names(folder)
    if not (text := search.strip().lower()):
        return names[:limit]
    found = [
        (not name.startswith(text), len(name), name, row)
        for row, name in enumerate(lowered)
        if text in name
    ]
    return [names[row] for *_, row in sorted(found)[:limit]]


def gene_values(folder: Path, gene: str) -> pd.DataFrame:
    names, lowered = _names(folder)
    if gene not in names:
        if gene.strip().lower() not in lowered:
            raise InputError(f"The cells have no gene named '{gene}'.")
        gene = names[lowered.index(gene.strip().lower())]
    values = load_gene(folder, gene).astype(np.float32)
    return pd.DataFrame({"cell": _cells(folder), "value": values})


@lru_cache(maxsize=4)
def _cells(folder: Path) -> pd.Index:
    return load_qc(folder).index


@lru_cache(maxsize=8)
def _names(folder: Path) -> tuple[list[str], list[str]]:
    names = load_gene_names(folder).tolist()
    return names, [name.lower() for name in names]
