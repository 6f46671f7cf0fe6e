"""What a fit did, in words: notes for the result, and sentences for the methods paragraph."""

import numpy as np
import pandas as pd

from steadycell.analyses.parameters import SyntheticParameters
from steadycell.model.bulk import BulkModel
from steadycell.model.cells import MAX_FITTED_CELLS
from steadycell.model.gene_selection import MIN_CLUSTER_SHARE, MIN_SHARE
from steadycell.model.splines import N_PCS
from steadycell.model.synthetic import Condition


def notes(
    conditions: list[Condition], genes: pd.DataFrame, n_all_genes: int, converged: np.ndarray
) -> list[str]:
    found = []
    if len(genes) < n_all_genes:
        found.append(
            f"{len(genes):,} of {n_all_genes:,} genes are modelled. The others still count toward "
            "each cell's total."
        )
    if borrowed := genes["borrowed"].sum():
        found.append(
            f"{borrowed:,} genes are missing or near zero in the bulk, and borrow the variation "
            "of genes with like expression."
        )
    if not converged.all():
        found.append(f"The fit of {(~converged).sum():,} genes fell back to a model without PCs.")
    if any(len(condition.rows) > MAX_FITTED_CELLS for condition in conditions):
        found.append(
            f"Approximation: the splines were fitted to {MAX_FITTED_CELLS:,} cells chosen at "
            "random; gene totals and dispersions come from all cells."
        )
    if any(np.isfinite(condition.bulk.freedom) for condition in conditions):
        found.append(
            "The bulk is small, so its variances are uncertain. The synthetic samples carry that "
            "uncertainty; more bulk samples would sharpen the result."
        )
    return found


def methods(
    conditions: list[Condition], parameters: SyntheticParameters, *, with_groups: bool
) -> str:
    n_genes = len(conditions[0].cells.theta)
    genes = f"{n_genes:,} genes"
    if parameters.genes == n_genes:
        genes = f"the {n_genes:,} most variable genes"
    covariates = ["log library size as an offset"]
    if with_groups:
        covariates.append("an effect for each compared group")
    if parameters.sample_by is not None:
        covariates.append(
            f"an effect and a separate shift for each level of {parameters.sample_by}"
        )
    sizes = " and ".join(f"{len(condition.rows):,}" for condition in conditions)
    ranks = " and ".join(str(condition.cells.loadings.shape[1]) for condition in conditions)
    bulks = dict.fromkeys(_bulk_method(condition.bulk) for condition in conditions)
    return (
        f"Synthetic samples followed scStable. Counts of {genes} (seen in at least "
        f"{MIN_SHARE:.0%} of cells or {MIN_CLUSTER_SHARE:.0%} of a cluster, or mostly within one "
        f"cluster) in {sizes} cells"
        f"{', each condition apart,' * (len(conditions) > 1)} were modelled as negative binomial, "
        f"with penalised natural cubic splines of up to {N_PCS} principal components, "
        "linear terms for any further ones that stood well above noise, "
        f"{', '.join(covariates)}, and a Gaussian copula of rank {ranks}. Between-sample variation "
        f"was learnt from {' and '.join(bulks)}. Departing from the paper, bulk samples were "
        "normalised by the median of ratios, genes absent from the bulk borrowed the variation of "
        "genes with like expression, shifts were taken relative to the higher of a gene's "
        "pseudo-bulk and bulk level and truncated gene by gene, no gene's share of counts could "
        "grow by more than 10 points, and the expected total of counts was restored."
    )


def _bulk_method(bulk: BulkModel) -> str:
    spread = "a pseudo-count for each gene and independent genes"
    if len(bulk.factors):
        spread = "a pseudo-count for each gene and a Schäfer-Strimmer shrinkage covariance"
    elif np.isfinite(bulk.freedom):
        spread = "one pseudo-count and moderated variances drawn from their posterior"
    return f"{len(bulk.logs)} bulk samples (log CPM with {spread})"
