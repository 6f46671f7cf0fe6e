"""Fitting the whole model: choosing genes, then the cells and the bulk of each condition."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses.outline import label_column
from steadycell.analyses.parameters import SyntheticParameters
from steadycell.context import Context, fingerprint
from steadycell.model import description
from steadycell.model.bulk import BulkModel, fit_bulk
from steadycell.model.cells import CellModel, Marginals, cell_scores, fit_cells, fit_marginals
from steadycell.model.gene_selection import TOO_RARE, expressed_genes, most_variable
from steadycell.model.on_off import known_on_off
from steadycell.model.synthetic import Condition, Model
from steadycell.references.pairing import pair_bulk
from steadycell.sample import Sample


@dataclass(frozen=True)
class LabelFreeFit:
    """The costly fits of one set of counts, which every question about them shares."""

    sample: Sample
    context: Context
    key: str

    @classmethod
    def of(cls, sample: Sample, context: Context) -> "LabelFreeFit":
        return cls(sample, context, fingerprint(sample.counts))

    def scores(self) -> np.ndarray:
        return self.context.cached("scores", (self.key,), lambda: cell_scores(self.sample))

    def expressed(self) -> np.ndarray:
        return self.context.cached(
            "genes", (self.key,), lambda: expressed_genes(self.sample, self.scores())
        )

    def marginals(self, genes: np.ndarray) -> Marginals:
        def fit() -> Marginals:
            return fit_marginals(self.sample, genes, self.scores(), self.context)

        return self.context.cached("marginals", (self.key, genes), fit)

    def with_labels(self, genes: np.ndarray, groups: np.ndarray, donors: np.ndarray) -> CellModel:
        def fit() -> CellModel:
            marginals = self.marginals(genes)
            return fit_cells(self.sample, genes, marginals, groups, donors, self.context)

        return self.context.cached("cells", (self.key, genes, groups, donors), fit)


def fit_model(
    cells: AnnData,
    bulk: AnnData,
    parameters: SyntheticParameters,
    context: Context,
    *,
    groups: pd.Series | None = None,
    conditions: pd.Series | None = None,
    bulk_b: AnnData | None = None,
) -> Model:
    """Fit steps 1 to 3.

    `groups` enter the design. Each of the two `conditions` gets its own model of the cells and
    its own shifts, and the second learns them from `bulk_b` if there is one.
    """
    whole = LabelFreeFit.of(Sample.of(cells), context)
    expressed = whole.expressed()
    genes = most_variable(whole.sample, expressed, parameters.genes)
    first_bulk, notes = _fit_reference(cells, whole.sample, bulk, genes, parameters, context)
    bulks = [first_bulk, first_bulk]
    if bulk_b is not None:
        bulks[1], second_notes = _fit_reference(
            cells, whole.sample, bulk_b, genes, parameters, context
        )
        notes += [f"Second bulk: {note}" for note in second_notes]

    group_codes, condition_codes = _codes(groups, cells.n_obs), _codes(conditions, cells.n_obs)
    donor_codes = condition_codes
    if parameters.sample_by is not None:
        donor_codes = _codes(label_column(cells.obs, parameters.sample_by), cells.n_obs)
    parts, converged = [], np.ones(len(genes), bool)
    for code in np.unique(condition_codes):
        rows = np.flatnonzero(condition_codes == code)
        fit = whole if conditions is None else LabelFreeFit.of(whole.sample.select(rows), context)
        donors, own_donors = np.unique(donor_codes[rows], return_inverse=True)
        own_groups = np.unique(group_codes[rows], return_inverse=True)[1]
        converged &= fit.marginals(genes).converged
        parts.append(
            Condition(rows, fit.with_labels(genes, own_groups, own_donors), bulks[code], donors)
        )

    table = _gene_table(cells.var.iloc[genes], bulks)
    return Model(
        conditions=parts,
        annotations=cells.obs.copy(),
        gene_columns=genes,
        genes=table,
        left_out=_left_out(cells.var_names, expressed, genes),
        notes=[*description.notes(parts, table, cells.n_vars, converged), *notes],
        methods=description.methods(parts, parameters, with_groups=groups is not None),
    )


def _codes(labels: pd.Series | None, n_cells: int) -> np.ndarray:
    return np.zeros(n_cells, int) if labels is None else labels.cat.codes.to_numpy(int)


def _fit_reference(
    cells: AnnData,
    sample: Sample,
    bulk: AnnData,
    genes: np.ndarray,
    parameters: SyntheticParameters,
    context: Context,
) -> tuple[BulkModel, list[str]]:
    pairing = pair_bulk(cells.var, sample, bulk, parameters.bulk_group_by, parameters.bulk_group)
    values, groups, pseudo_bulk = pairing.values, pairing.groups, pairing.pseudo_bulk
    depends_on = (values, groups.samples, groups.codes, groups.closest, pseudo_bulk, genes)
    model = context.of_bulk().cached(
        "bulk", depends_on, lambda: fit_bulk(values, groups, pseudo_bulk, genes)
    )
    return model, pairing.notes


def _gene_table(var: pd.DataFrame, bulks: list[BulkModel]) -> pd.DataFrame:
    table = pd.DataFrame({"gene": var.index.to_numpy(object)})
    if "gene_id" in var:
        table["gene_id"] = var["gene_id"].to_numpy(object)
    return table.assign(
        bulk_sd=np.mean([bulk.fold_sd for bulk in bulks], axis=0),
        borrowed=np.any([bulk.borrowed for bulk in bulks], axis=0),
        on_off=np.any([bulk.on_off for bulk in bulks], axis=0) | known_on_off(var),
    )


def _left_out(names: pd.Index, expressed: np.ndarray, genes: np.ndarray) -> pd.DataFrame:
    reasons = np.full(len(names), TOO_RARE, object)
    reasons[expressed] = f"It is not among the {len(genes):,} most variable genes."
    table = pd.DataFrame({"gene": names.to_numpy(object), "reason": pd.Categorical(reasons)})
    return table.drop(index=genes).reset_index(drop=True)
