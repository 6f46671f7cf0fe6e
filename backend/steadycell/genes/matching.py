"""Which rows of a bulk table are which of the cells' genes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from steadycell.errors import InputError
from steadycell.genes.identifiers import Identifiers, positions
from steadycell.genes.lookup import gene_table
from steadycell.genes.species import Species, species_of

UNMATCHED = "unmatched"
_FEWEST_GENES = 50
_SMALLEST_SHARE = 0.1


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
    cells, bulk = Identifiers.of(cells_var), Identifiers.of(bulk_var)
    species, bulk_species = species_of(cells), species_of(bulk)
    if {species, bulk_species} == {"human", "mouse"}:
        raise InputError(
            f"The cells are {species} and the bulk is {bulk_species}. Variation between samples "
            f"does not carry over between species: use a {species} bulk."
            + (" The GTEx tissues are all human." if species == "mouse" else "")
        )

    same_species = species if species == bulk_species else None
    links, matched_by = link_genes(cells, bulk, same_species)
    n_matched = int((matched_by != UNMATCHED).sum())
    enough = max(min(_FEWEST_GENES, len(cells_var) / 2), _SMALLEST_SHARE * min(links.shape))
    if n_matched < max(enough, 1):
        raise InputError(
            f"Only {n_matched:,} of the cells' {len(cells_var):,} genes are in the bulk. The "
            f"cells have names like {_examples(cells_var)}, and the bulk like "
            f"{_examples(bulk_var)}. Use a bulk of the same species with all its genes. Species "
            "other than human and mouse need the same kind of identifier in both files."
        )
    notes = [_summary(matched_by)]
    if same_species is None:
        notes.append(
            f"The cells' genes look {_kind(species)} and the bulk's look {_kind(bulk_species)}, so "
            "only identical names were matched. Check that both come from one species."
        )
    return GeneMatch(links, matched_by, species, notes)


def link_genes(
    cells: Identifiers, other: Identifiers, species: Species | None
) -> tuple[sparse.csr_array, np.ndarray]:
    """Other genes × cell genes, and how each cell gene was found.

    Only identical names are linked unless `species` says that both lists are of one.
    """
    matched_by = np.full(len(cells), UNMATCHED, object)
    links = sparse.csr_array((len(other), len(cells)))
    genes, rows = np.arange(len(cells)), np.arange(len(other))
    for way, cell_keys, other_keys in _keys(cells, other, species):
        wanted = cell_keys.take(genes)
        of_gene, of_row = positions(wanted, wanted), positions(other_keys.take(rows), wanted)
        holders = _holders(rows, of_row, (len(other), len(genes)))
        links += holders @ _holders(genes, of_gene, (len(cells), len(genes))).T
        found = np.isin(of_gene, of_row[of_row >= 0])
        matched_by[genes[found]] = way
        genes, rows = genes[~found], rows[of_row < 0]
        if len(genes) == 0 or len(rows) == 0:
            break
    return links, matched_by


def _holders(rows: np.ndarray, keys: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    held = keys >= 0
    return sparse.csr_array((np.ones(held.sum()), (rows[held], keys[held])), shape=shape)


def _keys(
    cells: Identifiers, other: Identifiers, species: Species | None
) -> Iterator[tuple[str, pa.Array, pa.Array]]:
    """Each way of matching, with the key that it gives each gene of the two lists."""
    yield "Ensembl id", cells.ensembl, other.ensembl
    yield "Entrez id", cells.entrez, other.entrez
    yield "symbol", cells.symbol, other.symbol
    if species is None:
        return
    yield "respelt symbol", cells.loose, other.loose
    yield "retired symbol", cells.modern, other.modern
    in_common = cells.kinds & other.kinds
    if table := gene_table(species, download=not in_common):
        ours, theirs = (pa.array(one, mask=one < 0) for one in map(table.resolve, (cells, other)))
        yield "retired symbol" if "symbol" in in_common else "translated id", ours, theirs


def _summary(matched_by: np.ndarray) -> str:
    found = Counter(matched_by[matched_by != UNMATCHED])
    ways = "; ".join(f"{count:,} by {way}" for way, count in found.most_common())
    return f"{found.total():,} of the cells' {len(matched_by):,} genes are in the bulk ({ways})."


def _examples(var: pd.DataFrame) -> str:
    return ", ".join(str(name)[:40] for name in var.index[:: max(1, len(var) // 3)][:3])


def _kind(species: Species) -> str:
    return "neither human nor mouse" if species == "other" else species
