"""Which gene sets hold more of a selection than chance would put there."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from steadycell.differential.p_values import log_benjamini_hochberg
from steadycell.errors import InputError
from steadycell.genes.identifiers import Identifiers
from steadycell.genes.matching import link_genes
from steadycell.genes.species import species_of
from steadycell.records import record

Selections = Mapping[Hashable, Iterable[str]]
SMALLEST_SET = 3
_LISTED = 100
_COLUMNS = {
    "gene_set": object,
    **dict.fromkeys(("n_overlap", "n_selected", "n_set", "n_tested"), int),
    **dict.fromkeys(("gene_ratio", "fold_enrichment", "p_value", "p_adjusted"), float),
    "genes": object,
}


@record
class MatchedSets:
    """The sets that can be tested. `members` is their `names` × the tested `genes`."""

    names: np.ndarray
    genes: np.ndarray
    members: sparse.csr_array


def enrich(
    gene_sets: Mapping[str, Sequence[str]],
    tested: Iterable[str] | pd.DataFrame,
    selected: Selections,
    *,
    by: Sequence[str] = ("verdict",),
) -> pd.DataFrame:
    """`match_sets`, then `enrich_matched`."""
    return enrich_matched(match_sets(gene_sets, tested), selected, by=by)


def match_sets(
    gene_sets: Mapping[str, Sequence[str]], tested: Iterable[str] | pd.DataFrame
) -> MatchedSets:
    """The sets with 3 or more `tested` genes: names, or a `var` with their ids as well."""
    var = tested if isinstance(tested, pd.DataFrame) else pd.DataFrame(index=list(tested))
    codes, listed = pd.factorize(np.array(list(chain(*gene_sets.values())), dtype=object))
    starts = np.cumsum([0, *map(len, gene_sets.values())])
    own = sparse.csr_array((np.ones(len(codes)), codes, starts), (len(gene_sets), len(listed)))
    tested_ids, listed_ids = Identifiers.of(var), Identifiers.of(pd.DataFrame(index=listed))
    species, sets_species = species_of(tested_ids), species_of(listed_ids)
    if {species, sets_species} == {"human", "mouse"}:
        raise InputError(
            f"The cells are {species} and the gene sets are {sets_species}. Use {species} sets."
        )
    links, _ = link_genes(tested_ids, listed_ids, species if species == sets_species else None)
    members = sparse.csr_array(own @ links, dtype=bool)
    testable = np.diff(members.indptr) >= SMALLEST_SET
    if not testable.any():
        theirs, ours = (", ".join(map(str, names[:3])) for names in (listed, var.index))
        raise InputError(
            f"No gene set has {SMALLEST_SET} or more of the tested genes. The sets have names like "
            f"{theirs}, and the cells like {ours}."
        )
    names = np.array(list(gene_sets), dtype=object)
    return MatchedSets(names[testable], var.index.to_numpy(object), members[testable])


def enrich_matched(
    sets: MatchedSets, selected: Selections, *, by: Sequence[str] = ("verdict",)
) -> pd.DataFrame:
    """One-sided hypergeometric tests of each selection, against the tested genes.

    Each key of `selected` fills the columns `by`. Benjamini-Hochberg runs over all sets, for each
    selection. The table has the sets adjusted to under 0.05, and at least the best 100 that overlap
    at all. `gene_ratio` is the share of the selection that is in the set.
    """
    genes, by_gene = pd.Index(sets.genes), sets.members.tocsc()
    tables = []
    for key, chosen in selected.items():
        columns = np.flatnonzero(genes.isin(list(chosen)))
        hits = by_gene[:, columns].tocsr()
        if hits.nnz:
            labels = dict(zip(by, key if isinstance(key, tuple) else (key,), strict=True))
            tables.append(pd.DataFrame(labels | _test(sets, hits, sets.genes[columns])))
    empty = empty_table(by)
    return pd.concat(tables, ignore_index=True).astype(empty.dtypes) if tables else empty


def empty_table(by: Sequence[str]) -> pd.DataFrame:
    types = dict.fromkeys(by, object) | _COLUMNS
    return pd.DataFrame(columns=list(types)).astype(types)


def _test(sets: MatchedSets, hits: sparse.csr_array, chosen: np.ndarray) -> dict[str, object]:
    overlaps, sizes = np.diff(hits.indptr), np.diff(sets.members.indptr)
    p_values = hypergeometric_tail(overlaps, sizes, len(chosen), len(sets.genes))
    adjusted = np.exp(log_benjamini_hochberg(np.log(p_values)))
    order = np.flatnonzero(overlaps)[np.argsort(p_values[overlaps > 0], kind="stable")]
    rows = order[: max(_LISTED, (adjusted < 0.05).sum())]
    ratios = overlaps[rows] / len(chosen)
    found = (hits.indices[hits.indptr[row] : hits.indptr[row + 1]] for row in rows)
    return {
        "gene_set": sets.names[rows],
        "n_overlap": overlaps[rows],
        "n_selected": len(chosen),
        "n_set": sizes[rows],
        "n_tested": len(sets.genes),
        "gene_ratio": ratios,
        "fold_enrichment": ratios / (sizes[rows] / len(sets.genes)),
        "p_value": p_values[rows],
        "p_adjusted": adjusted[rows],
        "genes": [", ".join(chosen[members]) for members in found],
    }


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
    return tails.clip(np.finfo(float).tiny, 1)
