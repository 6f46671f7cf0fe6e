"""The steps of `generate`: how each synthetic sample stands to the real one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from steadycell.analyses.generate.parameters import Parameters
from steadycell.analyses.shape import Draws, Inputs, Job, Summary
from steadycell.context import Context
from steadycell.io.write import write_sample
from steadycell.model import Model, fit_model
from steadycell.records import record
from steadycell.sample import Sample
from steadycell.threads import one_thread


@record
class Prepared:
    model: Model
    gene_totals: np.ndarray
    cell_totals: np.ndarray


def prepare(inputs: Inputs, parameters: Parameters, context: Context) -> Prepared:
    model = fit_model(inputs.cells, inputs.bulk, parameters, context)
    real = Sample.of(inputs.cells)
    return Prepared(model, real.gene_totals()[model.gene_columns], real.totals)


def draw_seconds(prepared: Prepared, parameters: Parameters) -> float:
    return 5e-9 * len(prepared.gene_totals) * len(prepared.cell_totals)


def run_block(
    prepared: Prepared, parameters: Parameters, indices: Sequence[int], out: Path | None = None
) -> Draws:
    draws = {}
    for index in indices:
        drawn = prepared.model.draw(index, scale=parameters.scale, seed=parameters.seed)
        draws[index] = {
            "gene_totals": drawn.gene_totals(),
            "cell_correlation": np.array(_correlation(drawn.totals, prepared.cell_totals)),
        }
        if out is not None:
            adata = prepared.model.as_adata(drawn, index + 1, parameters.scale, parameters.seed)
            suffix = ".h5ad" if parameters.format == "h5ad" else ""
            write_sample(adata, out / f"sample_{index + 1:03d}{suffix}", parameters.format)
    return draws


def run_and_write(out: Path, job: Job, parameters: Parameters, indices: Sequence[int]) -> Draws:
    """A block of a local run, which also writes its samples into `out`."""
    with one_thread():
        return run_block(job.prepared, parameters, indices, out)


def summarise(prepared: Prepared, parameters: Parameters, draws: Draws) -> Summary:
    model, real = prepared.model, prepared.gene_totals
    totals = np.array([draw["gene_totals"] for draw in draws.values()])
    samples = pd.DataFrame(
        {
            "sample": np.array(list(draws)) + 1,
            "total_counts": totals.sum(axis=1).astype(np.int64),
            "share_of_real_counts": totals.sum(axis=1) / real.sum(),
            "gene_correlation": [_correlation(np.log1p(row), np.log1p(real)) for row in totals],
            "cell_correlation": [float(draw["cell_correlation"]) for draw in draws.values()],
        }
    )
    low, high = np.quantile(totals, [0.025, 0.975], axis=0)
    genes = model.genes.assign(
        real_counts=real, mean_counts=totals.mean(axis=0), counts_low=low, counts_high=high
    )
    shape = f"{len(model.cell_names):,} cells and {len(genes):,} genes"
    return Summary(
        headline=f"{len(draws):,} synthetic sample{'s' * (len(draws) > 1)} of {shape}, at "
        f"λ = {parameters.scale:g}.",
        tables={"samples": samples, "genes": genes, "left_out": model.left_out},
        methods=f"{model.methods} {len(draws):,} samples were drawn at λ = {parameters.scale:g}.",
        facts={"n_cells": len(model.cell_names), "n_genes": len(genes)},
        notes=model.notes,
    )


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return np.corrcoef(first, second)[0, 1] if np.ptp(first) and np.ptp(second) else np.nan
