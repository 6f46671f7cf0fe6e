"""Differential expression in the shape that every analysis has."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses.de import prose, tables
from steadycell.analyses.de.guards import guarded_question
from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.pathways import choose_gene_sets, pathway_table
from steadycell.analyses.de.pooling import NO_OVERLAP, UNEVEN_OVERLAP
from steadycell.analyses.de.prepared import Prepared
from steadycell.analyses.de.question import Question
from steadycell.analyses.de.uploads import join_uploads
from steadycell.analyses.shape import Draws, Inputs, Summary
from steadycell.context import Context
from steadycell.differential.blocks import gene_blocks, selected_blocks
from steadycell.differential.compare import compare
from steadycell.differential.pseudo_bulk import PseudoBulk, pseudo_bulk_tests
from steadycell.differential.replication import scores, specific_spread
from steadycell.differential.sides import Sides
from steadycell.differential.verdicts import FEWEST_SAMPLES
from steadycell.model import Model, fit_model
from steadycell.sample import Sample


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    cells = join_uploads(inputs, parameters)
    upload_notes = prose.upload_notes(inputs, cells)
    question = guarded_question(cells.obs, parameters, inputs.cells_b is not None)
    if question.kind == "conditions" and not (kept := question.labels.notna().to_numpy()).all():
        cells, question = cells[kept].copy(), question.within(kept)
    model = _fit(cells, inputs, question, parameters, context)
    gene_sets, gene_set_notes = choose_gene_sets(
        inputs.gene_sets, parameters.pathways, cells.var, model.gene_columns
    )

    comparisons, overlaps = _comparisons(question)
    codes = question.labels.cat.codes.to_numpy(int)
    compared = np.flatnonzero((codes >= 0) | (question.kind == "markers"))
    codes = np.where(codes >= 0, codes, len(comparisons))[compared].astype(np.uint8)
    sides = Sides(codes, len(comparisons))
    real = partial(selected_blocks, Sample.of(cells), compared, model.gene_columns)
    context.checkpoint()
    pseudo_bulk: list[PseudoBulk | None] = [None] * len(comparisons)
    if (samples := question.samples) is not None:
        pseudo_bulk = pseudo_bulk_tests(real(), sides, samples.cat.codes.to_numpy(int)[compared])
    return Prepared(
        model=model,
        kind=question.kind,
        column=str(question.labels.name),
        sample_by=None if samples is None else str(samples.name),
        comparisons=comparisons,
        uneven_samples=overlaps < UNEVEN_OVERLAP,
        cells=compared,
        codes=codes,
        real=compare(real(), sides, parameters.tests),
        log_p_by_counts=compare(real(), sides, ["negbinom"]).log_p_adjusted[:, 0],
        specific_sd=specific_spread(real(), sides, _own_sd(model, samples, parameters)),
        pseudo_bulk=pseudo_bulk,
        gene_sets=gene_sets,
        notes=[*question.notes, *upload_notes, *gene_set_notes],
    )


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    n_comparisons, n_genes = prepared.real.log2_fold_change.shape
    per_cell = 4e-9 + 2e-9 * len(parameters.tests)
    per_cell += 8e-9 * n_comparisons * ("lr" in parameters.tests)
    per_comparison = 3e-7 * len(parameters.tests) + 8e-6 * ("negbinom" in parameters.tests)
    return n_genes * (len(prepared.cells) * per_cell + n_comparisons * per_comparison)


def run_block(prepared: Prepared, parameters: Parameters, indices: Sequence[int]) -> Draws:
    return {index: _test_draw(prepared, parameters, index) for index in indices}


def summarise(prepared: Prepared, parameters: Parameters, draws: Draws) -> Summary:
    decided = len(draws) >= FEWEST_SAMPLES
    genes, comparisons = tables.judge_all(prepared, parameters, draws)
    first = comparisons[comparisons["test"] == parameters.tests[0]]
    gene_sets = prepared.gene_sets
    pathways = pathway_table(genes, gene_sets if decided else None, prepared.kind == "markers")
    return Summary(
        headline=prose.headline(prepared, parameters, first, len(draws)),
        tables={
            "de": genes,
            "comparisons": comparisons,
            "pathways": pathways,
            "left_out": prepared.model.left_out,
        },
        methods=prose.methods(prepared, parameters, len(draws)),
        facts={
            "question": prepared.kind,
            "column": prepared.column,
            "groups": first["group"].tolist(),
            "versus": first["versus"].iloc[0],
            "tests": parameters.tests,
            "decided": decided,
            "n_genes": len(prepared.model.genes),
            "n_significant": int(first["n_significant"].sum()),
            "n_stable": int(first["n_stable"].sum()) if decided else None,
            "expected_replicating": float(first["expected_replicating"].sum()),
            "pseudo_bulk": any(prepared.pseudo_bulk),
            "gene_sets": gene_sets.title if gene_sets else None,
        },
        notes=[*prose.result_notes(prepared, first), *prepared.notes, *prepared.model.notes],
    )


def _fit(
    cells: AnnData, inputs: Inputs, question: Question, parameters: Parameters, context: Context
) -> Model:
    assert inputs.bulk is not None
    if (samples := question.samples) is not None:
        cells = AnnData(cells.X, obs=cells.obs.assign(**{samples.name: samples}), var=cells.var)
        parameters = parameters.model_copy(update={"sample_by": samples.name})
    if question.kind == "conditions":
        return fit_model(
            cells,
            inputs.bulk,
            parameters,
            context,
            conditions=question.labels,
            bulk_b=inputs.bulk_b,
        )
    return fit_model(cells, inputs.bulk, parameters, context, groups=question.labels)


def _own_sd(model: Model, samples: pd.Series | None, parameters: Parameters) -> np.ndarray:
    """The genes' own variation between samples, which averages out over pooled donors."""
    shares = np.ones(1) if samples is None else samples.value_counts(normalize=True).to_numpy()
    return parameters.scale * np.linalg.norm(shares) * model.conditions[0].bulk.own_sd()


def _comparisons(question: Question) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each, and how far its sides come from the same samples."""
    table = pd.DataFrame(
        {"group": group, "versus": versus, "n_cells": a.sum(), "n_cells_versus": b.sum()}
        for group, versus, a, b in question.sides()
    )
    overlaps = np.full(len(table), float(question.kind != "conditions"))
    if question.samples is not None:
        overlaps *= question.overlaps(question.samples)
    return table.assign(between_samples=overlaps < NO_OVERLAP), overlaps


def _test_draw(prepared: Prepared, parameters: Parameters, index: int) -> dict[str, np.ndarray]:
    """Comparison × test × gene, and comparison × gene."""
    parts = prepared.model.draw_conditions(
        index, scale=parameters.scale, seed=parameters.seed, cells=prepared.cells
    )
    # Conditions come one after the other, which saves a copy of the sample.
    codes = prepared.codes if len(parts) == 1 else np.sort(prepared.codes)
    sides = Sides(codes, len(prepared.comparisons))
    evidence = compare(gene_blocks(*parts), sides, parameters.tests)
    return {
        "log_p_adjusted": evidence.log_p_adjusted.astype(np.float32),
        "score": scores(evidence.log_p, evidence.log2_fold_change[:, None]).astype(np.float16),
        "log2_fold_change": evidence.log2_fold_change.astype(np.float32),
    }
