"""Which rows of a bulk table are which of the cells' genes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from steadycell.errors import InputError
from steadycell.genes.identifiers import gene_table, identifiers, loose, modern
from steadycell.genes.species import Species, species_of

UNMATCHED = "unmatched"
_FEWEST_GENES = 50
_SMALLEST_SHARE = 0.1
_Keys = Sequence[str]


@dataclass(frozen=True)
class GeneMatch:
    """`links` is bulk genes × cell genes; `matched_by` says how each cell gene was found."""

    links: sparse.csr_array
    matched_by: np.ndarray
    species: Species
    notes: list[str]

    @property
    def matched(self) -> np.ndarray:
        return self.matched_by != UNMATCHED

    @property
    def counts(self) -> dict[str, int]:
        """The number of cell genes for each way of matching, `unmatched` last."""
        found = Counter(self.matched_by[self.matched])
        return dict(found.most_common()) | {UNMATCHED: int((~self.matched).sum())}

    def collapse(self, values: np.ndarray) -> np.ndarray:
        """Samples × bulk genes to samples × cell genes: repeats summed, NaN where unmatched."""
        collapsed = np.ascontiguousarray(np.asarray(values, dtype=np.float64) @ self.links)
        collapsed[:, ~self.matched] = np.nan
        return collapsed


def match_genes(cells_var: pd.DataFrame, bulk_var: pd.DataFrame) -> GeneMatch:
    """Match by the surest identifier first. A gene matched one way is not tried another way."""
    cells, bulk = identifiers(cells_var), identifiers(bulk_var)
    species, bulk_species = species_of(cells), species_of(bulk)
    if {species, bulk_species} == {"human", "mouse"}:
        raise InputError(
            f"The cells are {species} and the bulk is {bulk_species}. Variation between samples "
            f"does not carry over between species: use a {species} bulk."
            + (" The GTEx tissues are all human." if species == "mouse" else "")
        )

    matched_by = np.full(len(cells), UNMATCHED, dtype=object)
    taken: set[int] = set()
    pairs: list[tuple[int, int]] = []
    same_species = species if species == bulk_species else None
    for ways, cell_keys, bulk_keys in _keys(cells, bulk, same_species):
        rows = defaultdict(list)
        for row, key in enumerate(bulk_keys):
            if key and row not in taken:
                rows[key].append(row)
        for gene in np.flatnonzero(matched_by == UNMATCHED).tolist():
            for row in rows.get(cell_keys[gene], ()):
                matched_by[gene] = ways or _way_through_table(cells, gene, bulk, row)
                pairs.append((row, gene))
                taken.add(row)

    n_matched = int((matched_by != UNMATCHED).sum())
    enough = max(min(_FEWEST_GENES, len(cells) / 2), _SMALLEST_SHARE * min(len(cells), len(bulk)))
    if n_matched < max(enough, 1):
        raise InputError(
            f"Only {n_matched:,} of the cells' {len(cells):,} genes are in the bulk. The cells "
            f"have names like {_examples(cells_var)}, and the bulk like {_examples(bulk_var)}. "
            "Use a bulk of the same species with all its genes. Species other than human and "
            "mouse need the same kind of identifier in both files."
        )
    links = sparse.csr_array(
        (np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=(len(bulk), len(cells))
    )
    notes = [_summary(matched_by)]
    if same_species is None:
        notes.append(
            f"The cells' genes look {_kind(species)} and the bulk's look {_kind(bulk_species)}, so "
            "only identical names were matched. Check that both come from one species."
        )
    return GeneMatch(links, matched_by, species, notes)


def _keys(
    cells: pd.DataFrame, bulk: pd.DataFrame, species: Species | None
) -> Iterator[tuple[str, _Keys, _Keys]]:
    """Each way of matching, with the key that it gives each cell gene and each bulk row."""
    for way, kind in (("Ensembl id", "ensembl"), ("Entrez id", "entrez"), ("symbol", "symbol")):
        yield way, cells[kind].tolist(), bulk[kind].tolist()
    if species is None:
        return
    for way, key in (("symbol, spelt otherwise", loose), ("retired symbol", modern)):
        yield way, [key(one) for one in cells["symbol"]], [key(one) for one in bulk["symbol"]]
    in_common = any(
        (cells[kind] != "").mean() > 0.5 and (bulk[kind] != "").mean() > 0.5 for kind in cells
    )
    if table := gene_table(species, download=not in_common):
        yield "", table.resolve(cells), table.resolve(bulk)


def _way_through_table(cells: pd.DataFrame, gene: int, bulk: pd.DataFrame, row: int) -> str:
    both_symbols = cells["symbol"].iat[gene] and bulk["symbol"].iat[row]
    return "retired symbol" if both_symbols else "translated id"


def _summary(matched_by: np.ndarray) -> str:
    found = Counter(matched_by[matched_by != UNMATCHED])
    ways = "; ".join(f"{count:,} by {way}" for way, count in found.most_common())
    return f"{found.total():,} of the cells' {len(matched_by):,} genes are in the bulk ({ways})."


def _examples(var: pd.DataFrame) -> str:
    return ", ".join(str(name)[:40] for name in var.index[:: max(1, len(var) // 3)][:3])


def _kind(species: Species) -> str:
    return "neither human nor mouse" if species == "other" else species
