"""A bulk paired with cells: the one set of decisions behind both the check and every analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.genes.matching import GeneMatch, match_genes
from steadycell.references.agreement import marker_genes
from steadycell.references.groups import BulkGroups, choose_samples
from steadycell.sample import Sample


@dataclass(frozen=True)
class Pairing:
    """`values` is bulk samples × the cells' genes, NaN where the bulk lacks one."""

    match: GeneMatch
    values: np.ndarray
    pseudo_bulk: np.ndarray
    groups: BulkGroups

    @property
    def notes(self) -> list[str]:
        return [*self.match.notes, *self.groups.notes]


def pair_bulk(
    cells_var: pd.DataFrame, sample: Sample, bulk: AnnData, group_by: str | None, group: str | None
) -> Pairing:
    match = match_genes(cells_var, bulk.var)
    values, pseudo_bulk = match.collapse(bulk.X), sample.gene_totals()
    groups = choose_samples(
        values,
        bulk.obs,
        pseudo_bulk,
        all_genes=bulk.X,
        markers=marker_genes(sample.counts, pseudo_bulk),
        group_by=group_by,
        group=group,
    )
    return Pairing(match, values, pseudo_bulk, groups)
