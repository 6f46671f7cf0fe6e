"""Gene Ontology biological processes as gene sets."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.genes.lookup import TABLES
from steadycell.references.sources import Source, cache_folder

# Smaller terms cannot reach significance and larger ones say nothing; both cost power.
SMALLEST_TERM, LARGEST_TERM = 10, 500


def go_sets(species: str) -> dict[str, list[str]]:
    """Each process with its own genes and those of the terms below it."""
    path = TABLES / "human_go.parquet" if species == "human" else mouse_go_source().fetch()
    annotations = pd.read_parquet(path)
    terms = pd.read_parquet(TABLES / "go_terms.parquet").set_index("term")
    genes, symbols = pd.factorize(annotations["symbol"], sort=True)
    members = _incidence(terms.index.get_indexer(annotations["term"]), genes, len(terms))

    parents = terms["parents"].str.split("|").reset_index(drop=True).explode()
    children = _incidence(terms.index.get_indexer(parents), parents.index.to_numpy(), len(terms))
    inherited = members
    while inherited.nnz:
        inherited = children @ inherited
        members = members + inherited
    members.sort_indices()

    sizes = np.diff(members.indptr)
    by_term = np.split(symbols.to_numpy(object)[members.indices], members.indptr[1:-1])
    return {
        f"{name} ({term})": genes.tolist()
        for term, name, genes, size in zip(terms.index, terms["name"], by_term, sizes, strict=True)
        if SMALLEST_TERM <= size <= LARGEST_TERM
    }


def _incidence(rows: np.ndarray, columns: np.ndarray, n_rows: int) -> sparse.csr_array:
    """Row -1 is a term that the shipped ontology does not have."""
    known = rows >= 0
    entries = (np.ones(known.sum(), dtype=bool), (rows[known], columns[known]))
    return sparse.csr_array(entries, shape=(n_rows, columns.max() + 1))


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
    lines = pd.read_csv(
        files[0],
        sep="\t",
        names=[names.get(column, column) for column in range(17)],
        dtype=str,
        na_filter=False,
        quoting=csv.QUOTE_NONE,
        compression="gzip",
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
