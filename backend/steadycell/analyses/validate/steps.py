"""`validate` in the shape of every analysis."""

from collections.abc import Sequence

from steadycell.analyses.shape import Draws, Inputs, Summary
from steadycell.analyses.validate.cohort import split_donors
from steadycell.analyses.validate.comparison import report_donors
from steadycell.analyses.validate.donors import Donors
from steadycell.analyses.validate.findings import Findings
from steadycell.analyses.validate.likeness import Likeness
from steadycell.analyses.validate.parameters import Parameters
from steadycell.analyses.validate.transfer import Transfer
from steadycell.analyses.validate.verdict import headline, judge, verdict_of
from steadycell.context import Context
from steadycell.model import Model, fit_model
from steadycell.records import record

_FEWEST_FOR_VARIANCE = 3


@record
class Prepared:
    """With held-out `donors`, the model and everything else are of the reference donor alone."""

    model: Model
    likeness: Likeness
    transfer: Transfer
    donors: Donors | None
    notes: list[str]


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    cohort = split_donors(inputs.cells, parameters)
    cells, donors = inputs.cells, None
    if cohort.reference is not None:
        cells = cells[cohort.rows[cohort.reference]].copy()
        parameters = parameters.model_copy(update={"sample_by": None})
    model = fit_model(cells, inputs.bulk, parameters, context)
    if cohort.reference is not None:
        donors = Donors.of(model, inputs.cells, cohort, context)
    likeness = Likeness.of(model, cells, context)
    return Prepared(model, likeness, Transfer.of(model), donors, cohort.notes)


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    """Of the many draws that are pseudo-bulks alone."""
    return len(prepared.model.genes) * 1e-6 + (0.05 if prepared.donors else 0)


def run_block(prepared: Prepared, parameters: Parameters, indices: Sequence[int]) -> Draws:
    model, transfer, draws = prepared.model, prepared.transfer, {}
    for index in indices:
        draws[index] = transfer.measure(model, index, parameters.seed)
        draws[index] |= prepared.likeness.measure(model, parameters, index)
        if prepared.donors is not None:
            draws[index] |= prepared.donors.measure(model, transfer, parameters, index)
    return draws


def summarise(prepared: Prepared, parameters: Parameters, draws: Draws) -> Summary:
    model, donors = prepared.model, prepared.donors
    found = Findings(
        facts={
            "reference_donor": None if donors is None else donors.reference,
            "n_held_out": 0 if donors is None else len(donors.pseudo_bulks),
            **dict.fromkeys(["suggested_scale", "suggested_scale_low", "suggested_scale_high"]),
        }
    )
    prepared.likeness.report(model, parameters, draws, found)
    if len(draws) >= _FEWEST_FOR_VARIANCE:
        prepared.transfer.report(model, draws, found)
        if donors is not None:
            report_donors(donors, model, parameters, draws, found)
    checks = judge(found, len(draws), parameters.judged_scale)
    found.facts["verdict"] = verdict_of(checks) if len(draws) == parameters.n_draws else "undecided"
    return Summary(
        headline=headline(checks, found),
        tables={"checks": checks, "metrics": found.metrics(), **found.tables},
        methods=_methods(prepared, len(draws)),
        facts=found.facts,
        notes=[*found.notes, *prepared.notes, *model.notes],
    )


def _methods(prepared: Prepared, n_samples: int) -> str:
    text = (
        f"{prepared.model.methods} Two synthetic samples at each scale were compared with the real "
        "cells by six gene and cell statistics and by the median local inverse Simpson's index "
        "(mLISI, perplexity 30; Korsunsky et al. 2019), both in a UMAP of the real cells' top 20 "
        f"PCs and in 20 PCs of the pooled cells. Pseudo-bulk profiles of {n_samples} synthetic "
        "samples at λ = 1, drawn with the mean and variance of each gene's sum over cells, were "
        "compared with the bulk by Kolmogorov-Smirnov tests and by the correlations between the "
        "bulk's 100 most variable genes."
    )
    if (donors := prepared.donors) is None:
        return text
    return (
        f"{text} The model was fitted to donor {donors.reference}, and "
        f"{len(donors.pseudo_bulks)} donors were held out. On {len(donors.genes):,} genes detected "
        "in over 5% of its cells, less those in any group's top tenth by variance, the variance "
        "between pseudo-bulks was compared by its median ratio, total ratio (Θ; 2,000 resamples of "
        "genes) and Lin's concordance. Cells downsampled to "
        f"{donors.depth:,} counts gave the mLISI over samples and the intraclass correlation. The "
        "comparators were steadycell's implementation of the ZINB-WaVE model with two factors "
        "(Risso et al. 2018), Gaussian noise, and subsampling 80% of the cells."
    )
