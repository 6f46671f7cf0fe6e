"""Gene Ontology biological processes as gene sets."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.genes.identifiers import positions
from steadycell.genes.lookup import TABLES, listed_items, read_columns
from steadycell.references.sources import Source, cache_folder, unpacked

# Smaller terms cannot reach significance and larger ones say nothing; both cost power.
SMALLEST_TERM, LARGEST_TERM = 10, 500


def go_sets(species: str) -> dict[str, list[str]]:
    """Each process with its own genes and those of the terms below it."""
    path = TABLES / "human_go.parquet" if species == "human" else mouse_go_source().fetch()
    annotations, terms = read_columns(path), read_columns(TABLES / "go_terms.parquet")
    genes, ids = annotations["symbol"].dictionary_encode(), terms["term"]
    shape = (len(ids), len(genes.dictionary))
    members = _incidence(positions(annotations["term"], ids), genes.indices.to_numpy(), shape)
    parents, rows = listed_items(terms["parents"])
    children = _incidence(positions(parents, ids), rows, (len(ids), len(ids)))

    below = sparse.eye_array(len(ids), dtype=bool, format="csr") + children
    while (further := below @ below).nnz > below.nnz:
        below = further
    members = below @ members

    sizes, symbols = np.diff(members.indptr), np.array(genes.dictionary.to_pylist(), object)
    kept = np.flatnonzero((sizes >= SMALLEST_TERM) & (sizes <= LARGEST_TERM))
    names = zip(terms["name"].take(kept).to_pylist(), ids.take(kept).to_pylist(), strict=True)
    return {
        f"{name} ({term})": symbols[members.indices[start : start + size]].tolist()
        for (name, term), start, size in zip(names, members.indptr[kept], sizes[kept], strict=True)
    }


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Row -1 is a term that the shipped ontology does not have."""
    known = rows >= 0
    return sparse.csr_array((np.ones(known.sum(), bool), (rows[known], columns[known])), shape)


def mouse_go_source() -> Source:
    return Source(
        title="the Gene Ontology's mouse annotations",
        variable="STEADYCELL_MOUSE_GO_URL",
        path=cache_folder() / "genes" / "mouse_go.v1.parquet",
        convert=_convert_gaf,
        command="add-mouse-go FILE",
    )


def _convert_gaf(files: list[Path], target: Path) -> None:
    """GAF 2 has 17 columns, and header lines that start with an exclamation mark."""
    names = {0: "database", 2: "symbol", 3: "relation", 4: "term", 8: "aspect", 12: "taxon"}
    with unpacked(files[0]) as file:
        lines = pd.read_csv(
            file,
            sep="\t",
            names=[names.get(column, str(column)) for column in range(17)],
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE,
        )
    kept = lines[
        (lines["aspect"] == "P")
        & ~lines["database"].str.startswith("!")
        & ~lines["relation"].str.contains("NOT")
        & lines["taxon"].str.match(r"\w+:10090\b")
    ]
    if kept.empty:
        raise InputError("It annotates no mouse gene with a biological process.")
    kept[["term", "symbol"]].drop_duplicates().to_parquet(target, index=False)
