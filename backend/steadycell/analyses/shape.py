"""The shape of an analysis, and the calls through which every interface runs one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.analyses import module_of
from steadycell.analyses.outline import CellsOutline, Outline, check_job
from steadycell.analyses.parameters import BaseParameters
from steadycell.context import Context
from steadycell.io.qc import cell_qc
from steadycell.records import record
from steadycell.result import Result
from steadycell.threads import one_thread

Draws = Mapping[int, Mapping[str, np.ndarray]]
"""Small arrays for each finished draw, by its index."""


@dataclass(frozen=True)
class Inputs:
    """Data as `steadycell.io` returns them. A bulk is samples × genes, its sheet in `obs`."""

    cells: AnnData
    bulk: AnnData | None = None
    cells_b: AnnData | None = None
    bulk_b: AnnData | None = None
    gene_sets: Mapping[str, Sequence[str]] | None = None


@dataclass(frozen=True)
class Summary:
    """What `summarise` returns; `Result` describes the fields."""

    headline: str
    tables: dict[str, pd.DataFrame]
    methods: str
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Steps(Protocol):
    """The `steps` module of an analysis.

    `prepare` returns a `@record`. If the analysis draws synthetic samples, the record holds the
    `Model` as `model`, which gives it the projection, gene and download views.
    """

    def prepare(self, inputs: Inputs, parameters: Any, context: Context) -> Any:
        """Fit, and analyse the real sample. Reads neither `samples` nor a summary-only setting."""

    def draw_seconds(self, prepared: Any, parameters: Any) -> float:
        """A rough cost of one draw, from sizes alone. It sets the size of blocks."""

    def run_block(self, prepared: Any, parameters: Any, indices: Sequence[int]) -> Draws:
        """Analyse some draws. Each depends only on the seed and its index."""

    def summarise(self, prepared: Any, parameters: Any, draws: Draws) -> Summary:
        """Tables from one or more finished draws, given in the order of their indices."""


@record
class Job:
    """A prepared job: all that blocks and summaries need, with no access to the inputs."""

    analysis: str
    prepared: Any
    input_notes: list[str]


_BLOCK_SECONDS = 2.0
_MAX_BLOCK_DRAWS = 25


def steps_of(analysis: str) -> Steps:
    return module_of(analysis, "steps")


def prepare(analysis: str, inputs: Inputs, parameters: BaseParameters, context: Context) -> Job:
    steps = steps_of(analysis)
    outline = outline_of(inputs)
    check_job(analysis, parameters, outline)
    filtered = filter_cells(inputs, parameters, outline)
    with one_thread():
        prepared = steps.prepare(filtered, parameters, context)
    return Job(analysis, prepared, _input_notes(inputs, filtered))


def plan_blocks(job: Job, parameters: BaseParameters, first: int = 0) -> list[range]:
    """Blocks for the draws from `first` on. Early ones are small, so that a plot comes soon."""
    seconds = steps_of(job.analysis).draw_seconds(job.prepared, parameters)
    largest = int(np.clip(_BLOCK_SECONDS / seconds, 1, _MAX_BLOCK_DRAWS))
    blocks: list[range] = []
    while first < parameters.n_draws:
        size = min(largest, 4 * (len(blocks) + 1))
        blocks.append(range(first, min(first + size, parameters.n_draws)))
        first += size
    return blocks


def run_block(job: Job, parameters: BaseParameters, indices: Sequence[int]) -> Draws:
    steps = steps_of(job.analysis)
    with one_thread():
        return steps.run_block(job.prepared, parameters, indices)


def summarise(job: Job, parameters: BaseParameters, draws: Draws) -> Result:
    steps = steps_of(job.analysis)
    ordered = {index: draws[index] for index in sorted(draws) if index < parameters.n_draws}
    with one_thread():
        summary = steps.summarise(job.prepared, parameters, ordered)
    return Result(
        analysis=job.analysis,
        parameters=parameters.model_dump(mode="json"),
        draws_done=len(ordered),
        draws_total=parameters.n_draws,
        headline=summary.headline,
        tables=summary.tables,
        methods=summary.methods,
        facts=summary.facts,
        notes=[*summary.notes, *job.input_notes],
    )


def outline_of(inputs: Inputs) -> Outline:
    def cells_outline(cells: AnnData) -> CellsOutline:
        return CellsOutline(cells.obs, cell_qc(cells), cells.n_vars, tuple(cells.obsm))

    return Outline(
        cells=cells_outline(inputs.cells),
        bulk=None if inputs.bulk is None else inputs.bulk.obs,
        cells_b=None if inputs.cells_b is None else cells_outline(inputs.cells_b),
        bulk_b=None if inputs.bulk_b is None else inputs.bulk_b.obs,
        has_gene_sets=inputs.gene_sets is not None,
    )


def filter_cells(inputs: Inputs, parameters: BaseParameters, outline: Outline) -> Inputs:
    """The inputs as an analysis sees them, after the cell filters and the subset."""
    for role in ("cells", "cells_b"):
        cells = getattr(inputs, role)
        if cells is not None and not (kept := getattr(outline, role).kept(parameters)).all():
            inputs = replace(inputs, **{role: cells[kept].copy()})
    return inputs


def _input_notes(inputs: Inputs, filtered: Inputs) -> list[str]:
    titles = {"cells": "Cells", "cells_b": "Second cells", "bulk": "Bulk", "bulk_b": "Second bulk"}
    notes = []
    for role, title in titles.items():
        data, kept = getattr(inputs, role), getattr(filtered, role)
        if data is not None:
            notes += [f"{title}: {note}" for note in data.uns.get("notes", [])]
            if kept.n_obs < data.n_obs:
                notes.append(f"{title}: the filters kept {kept.n_obs:,} of {data.n_obs:,} cells.")
    return notes
