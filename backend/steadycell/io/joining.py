"""Several files, each with some of the samples, as one data set."""

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.io import limits
from steadycell.io.found import Found, Kind, some
from steadycell.io.gene_rows import identified
from steadycell.io.labels import distinct


def join(parts: dict[str, Found], kind: Kind) -> Found:
    """`parts` are by sample name. A gene that a file lacks is unknown there, not zero."""
    tables = [identified(part.features) for part in parts.values()]
    key = "gene_id" if all(table["gene_id"].all() for table in tables) else "gene_name"
    keys = [pd.Index(distinct(table[key])) for table in tables]
    shared = keys[0]
    for name, others in zip(parts, keys, strict=True):
        common = shared[shared.isin(others)]
        if len(common) < max(len(shared), len(others)) / 2:
            raise InputError(
                f"{name} shares only {len(common):,} of its {len(others):,} genes with the files "
                f"before it, such as {next(iter(parts))}. Give only count files that belong "
                "together and were made with one annotation."
            )
        shared = common
    limits.check_matrix(0, 0, sum(part.counts.nnz for part in parts.values()))
    matrices = [
        part.counts if own.equals(shared) else part.counts[:, own.get_indexer(shared)]
        for part, own in zip(parts.values(), keys, strict=True)
    ]
    first = next(iter(parts.values()))
    notes = [f"{len(parts):,} files were joined: {some(parts)}.", *_notes(parts)]
    if n_lost := len(set().union(*keys)) - len(shared):
        notes.append(f"Genes that are not in every file were left out ({n_lost:,}).")
    return Found(
        first.format,
        sparse.vstack([matrix.tocsr() for matrix in matrices], format="csr"),
        _observations(parts, kind, notes),
        tables[0].iloc[keys[0].get_indexer(shared)],
        layer=first.layer,
        choices=first.choices,
        notes=notes,
    )


def _notes(parts: dict[str, Found]) -> list[str]:
    sources: dict[str, list[str]] = {}
    for name, part in parts.items():
        for note in part.notes:
            sources.setdefault(note, []).append(name)
    return [
        note if len(names) == len(parts) else f"{some(names, 3)}: {note}"
        for note, names in sources.items()
    ]


def _observations(parts: dict[str, Found], kind: Kind, notes: list[str]) -> pd.DataFrame:
    table = pd.concat([part.observations for part in parts.values()])
    files = np.repeat(list(parts), [len(part.observations) for part in parts.values()])
    if kind == "cells":
        column = "file" if "sample" in table else "sample"
        table[column] = files
        notes.append(f"The annotation '{column}' tells which file each cell came from.")
    elif len(table) == len(parts) and not table.index.is_unique:
        table.index = pd.Index(files)
    if not table.index.is_unique:
        table.index = pd.Index([f"{a}_{b}" for a, b in zip(files, table.index, strict=True)])
        notes.append("Names repeat between the files, so each now starts with its file's.")
    if any(part.embeddings for part in parts.values()):
        notes.append("Embeddings were left out, since each file has its own.")
    return table
