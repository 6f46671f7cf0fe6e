"""Differential expression in the shape that every analysis has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses.de import prose, tables
from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.pathways import choose_gene_sets, pathway_table
from steadycell.analyses.de.pooling import share_no_sample
from steadycell.analyses.de.prepared import Prepared
from steadycell.analyses.de.question import Question, question_of
from steadycell.analyses.de.uploads import join_uploads
from steadycell.analyses.outline import label_column
from steadycell.analyses.shape import Draws, Inputs, Summary
from steadycell.context import Context
from steadycell.differential.compare import compare
from steadycell.differential.pseudo_bulk import PseudoBulk, pseudo_bulk_tests
from steadycell.differential.sides import Sides
from steadycell.differential.verdicts import FEWEST_SAMPLES
from steadycell.model import Model, fit_model


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    cells = join_uploads(inputs, parameters)
    question = question_of(cells.obs, parameters, inputs.cells_b is not None)
    if question.kind == "conditions" and question.labels.isna().any():
        cells = cells[question.labels.notna().to_numpy()].copy()
        question = replace(question, labels=question.labels.dropna())
    model = _fit(cells, inputs, question, parameters, context)

    samples = label_column(cells.obs, parameters.sample_by) if parameters.sample_by else None
    comparisons = _comparisons(question, samples)
    codes = question.labels.cat.codes.to_numpy()
    compared = np.flatnonzero((codes >= 0) | (question.kind == "markers"))
    codes = np.where(codes >= 0, codes, len(comparisons))[compared].astype(np.uint8)
    sides, real = Sides(codes, len(comparisons)), model.real(cells, compared)
    context.checkpoint()
    pseudo_bulk: list[PseudoBulk | None] = [None] * len(comparisons)
    if samples is not None:
        pseudo_bulk = pseudo_bulk_tests(real, sides, samples.cat.codes.to_numpy(int)[compared])
    gene_sets, gene_set_notes = choose_gene_sets(
        inputs.gene_sets, parameters.pathways, cells.var, model.gene_columns
    )
    return Prepared(
        model=model,
        kind=question.kind,
        column=str(question.labels.name),
        comparisons=comparisons,
        cells=compared,
        codes=codes,
        real=compare(real, sides, parameters.tests),
        pseudo_bulk=pseudo_bulk,
        gene_sets=gene_sets,
        notes=[
            *question.notes,
            *prose.upload_notes(inputs, cells),
            *prose.pooling_notes(question, cells.obs, samples),
            *gene_set_notes,
        ],
    )


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    n_comparisons, n_genes = prepared.real.log2_fold_change.shape
    per_cell = 15e-9 + 2e-9 * len(parameters.tests)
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
            "pseudo_bulk": any(prepared.pseudo_bulk),
            "gene_sets": gene_sets.title if gene_sets else None,
        },
        notes=[*prose.result_notes(prepared, first), *prepared.notes, *prepared.model.notes],
    )


def _fit(
    cells: AnnData, inputs: Inputs, question: Question, parameters: Parameters, context: Context
) -> Model:
    assert inputs.bulk is not None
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


def _comparisons(question: Question, samples: pd.Series | None) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "group": group,
            "versus": versus,
            "n_cells": side_a.sum(),
            "n_cells_versus": side_b.sum(),
            "between_samples": question.kind == "conditions"
            or (samples is not None and share_no_sample(samples, side_a, side_b)),
        }
        for group, versus, side_a, side_b in question.sides()
    )


def _test_draw(prepared: Prepared, parameters: Parameters, index: int) -> dict[str, np.ndarray]:
    """Comparison × test × gene, and comparison × gene."""
    sample = prepared.model.draw(
        index, scale=parameters.scale, seed=parameters.seed, cells=prepared.cells
    )
    evidence = compare(sample, prepared.sides, parameters.tests)
    return {
        "log_p_adjusted": evidence.log_p_adjusted.astype(np.float32),
        "log2_fold_change": evidence.log2_fold_change.astype(np.float32),
    }
