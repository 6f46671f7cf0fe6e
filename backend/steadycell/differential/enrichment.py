"""Which gene sets hold more of a selection than chance would put there."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from steadycell.errors import InputError
from steadycell.genes.identifiers import identifiers
from steadycell.genes.matching import link_genes
from steadycell.genes.species import species_of

SMALLEST_SET = 3
_LISTED = 100
_COLUMNS = {
    "gene_set": object,
    **dict.fromkeys(("n_overlap", "n_selected", "n_set", "n_tested"), int),
    **dict.fromkeys(("gene_ratio", "fold_enrichment", "p_value", "p_adjusted"), float),
    "genes": object,
}


def enrich(
    gene_sets: Mapping[str, Sequence[str]],
    tested: Iterable[str] | pd.DataFrame,
    selected: Mapping[Hashable, Iterable[str]],
    *,
    by: Sequence[str] = ("verdict",),
) -> pd.DataFrame:
    """One-sided hypergeometric tests of each selection, against the `tested` genes.

    `tested` are names, or a `var` with their ids as well. Each key of `selected` fills the columns
    `by`. Benjamini-Hochberg runs, for each selection, over all sets with at least 3 tested genes.
    The table has the sets adjusted to under 0.05, and at least the best 100 that overlap at all.
    `gene_ratio` is the share of the selection that is in the set.
    """
    var = tested if isinstance(tested, pd.DataFrame) else pd.DataFrame(index=list(tested))
    names, members = _membership(gene_sets, var)
    genes, sizes = var.index.to_numpy(object), np.diff(members.indptr)
    tables = []
    for key, chosen in selected.items():
        columns = np.flatnonzero(var.index.isin(list(chosen)))
        hits = members[:, columns]
        hits.sort_indices()
        overlaps = np.diff(hits.indptr)
        p_values = hypergeometric_tail(overlaps, sizes, len(columns), len(genes))
        order = np.argsort(p_values, kind="stable")
        scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
        adjusted = np.minimum.accumulate(scaled[::-1])[::-1]
        listed = (overlaps[order] > 0) & ((adjusted < 0.05) | (np.arange(len(order)) < _LISTED))
        rows = order[listed]
        if len(rows) == 0:
            continue
        found = (columns[hits.indices[hits.indptr[row] : hits.indptr[row + 1]]] for row in rows)
        table = dict(zip(by, key if isinstance(key, tuple) else (key,), strict=True)) | {
            "gene_set": names[rows],
            "n_overlap": overlaps[rows],
            "n_selected": len(columns),
            "n_set": sizes[rows],
            "n_tested": len(genes),
            "gene_ratio": overlaps[rows] / len(columns),
            "fold_enrichment": overlaps[rows] / len(columns) / (sizes[rows] / len(genes)),
            "p_value": p_values[rows],
            "p_adjusted": adjusted[listed],
            "genes": [", ".join(genes[positions]) for positions in found],
        }
        tables.append(pd.DataFrame(table))
    types = dict.fromkeys(by, object) | _COLUMNS
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(types))
    return table.astype(types)


def hypergeometric_tail(
    overlaps: np.ndarray, sizes: np.ndarray, n_selected: int, n_tested: int
) -> np.ndarray:
    """P(X ≥ overlap). Sets of one size share a distribution, which is summed once."""
    log_factorial = gammaln(np.arange(n_tested + 1) + 1)

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    tails = np.ones(len(sizes))
    for size in np.unique(sizes[overlaps > 0]):
        k = np.arange(max(0, size + n_selected - n_tested), min(size, n_selected) + 1)
        ways = log_choose(size, k) + log_choose(n_tested - size, n_selected - k)
        at_least = np.cumsum(np.exp(ways - log_choose(n_tested, n_selected))[::-1])[::-1]
        tails[sizes == size] = at_least[overlaps[sizes == size] - k[0]]
    return np.minimum(tails, 1)


def _membership(
    gene_sets: Mapping[str, Sequence[str]], var: pd.DataFrame
) -> tuple[np.ndarray, sparse.csr_array]:
    """The names of the sets that can be tested, and those sets × tested genes."""
    codes, listed = pd.factorize(np.array(list(chain(*gene_sets.values())), dtype=object))
    starts = np.cumsum([0, *map(len, gene_sets.values())])
    own = sparse.csr_array((np.ones(len(codes)), codes, starts), (len(gene_sets), len(listed)))
    tested_ids, listed_ids = identifiers(var), identifiers(pd.DataFrame(index=listed))
    species, sets_species = species_of(tested_ids), species_of(listed_ids)
    if {species, sets_species} == {"human", "mouse"}:
        raise InputError(
            f"The cells are {species} and the gene sets are {sets_species}. Use {species} sets."
        )
    links, _ = link_genes(tested_ids, listed_ids, species if species == sets_species else None)
    members = sparse.csr_array(own @ links, dtype=bool)
    testable = np.diff(members.indptr) >= SMALLEST_SET
    if not testable.any():
        raise InputError(
            f"No gene set has {SMALLEST_SET} or more of the tested genes. The sets have names like "
            f"{', '.join(listed[:3])}, and the cells like {', '.join(var.index[:3])}."
        )
    return np.array(list(gene_sets), dtype=object)[testable], members[testable]
