"""Calling a user's function on the real sample and on synthetic ones, all in the same form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData
from joblib import Parallel, delayed

from steadycell.analyses import shape
from steadycell.analyses.local import Progress
from steadycell.analyses.outline import check_job, label_column
from steadycell.analyses.parameters import SyntheticParameters, parse
from steadycell.analyses.sources import Sources
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.model import Model, fit_model
from steadycell.result import Result
from steadycell.threads import one_thread

Analysis = Callable[[AnnData], Any]

# The model travels to a worker with each task.
_DRAWS_A_TASK = 5


class Parameters(SyntheticParameters):
    """The levels of `group_by` enter the model, so that a difference between them is kept."""

    group_by: str | None = None


@dataclass(frozen=True)
class Reruns:
    model: Model
    cells: AnnData
    parameters: Any
    workers: int
    progress: Progress | None

    @classmethod
    def fit(
        cls,
        settings: type[Parameters],
        *,
        workers: int = 1,
        cache: str | Path | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> "Reruns":
        if workers < 1:
            raise InputError("workers: use 1 or more.")
        sources, values = Sources.split(**options)
        parameters, inputs = parse(settings, values), sources.read()
        outline = shape.outline_of(inputs)
        check_job("generate", parameters, outline)
        cells, column = shape.filter_cells(inputs, parameters, outline).cells, parameters.group_by
        groups = None if column is None else label_column(cells.obs, column)
        context = Context(None if cache is None else Path(cache))
        with one_thread():
            model = fit_model(cells, inputs.bulk, parameters, context, groups=groups)
        return cls(model, cells, parameters, workers, progress)

    def on_real(self, measure: Analysis) -> Any:
        adata = self.model.as_adata(self.model.real(self.cells), 0, 0, 0)
        del adata.uns["synthetic"]
        return _call(measure, adata, "the real sample")

    def on_synthetic(self, measure: Analysis, scales: Sequence[float]) -> dict[float, list[Any]]:
        """What `measure` gives for each sample at each λ."""
        samples, seed = self.parameters.samples, self.parameters.seed
        draws = [(number, scale) for number in range(1, samples + 1) for scale in scales]
        tasks = (
            delayed(_run_task)(self.model, measure, draws[first : first + _DRAWS_A_TASK], seed)
            for first in range(0, len(draws), _DRAWS_A_TASK)
        )
        outputs: list[Any] = []
        # Arrays mapped from disk would be read-only, for which numba compiles everything anew.
        for part in Parallel(self.workers, return_as="generator", max_nbytes=None)(tasks):
            outputs += part
            if self.progress is not None:
                self.progress(len(outputs), len(draws))
        return {scale: outputs[first :: len(scales)] for first, scale in enumerate(scales)}

    def result(
        self,
        analysis: str,
        headline: str,
        tables: dict[str, pd.DataFrame],
        methods: str,
        notes: list[str],
    ) -> Result:
        return Result(
            analysis=analysis,
            parameters=self.parameters.model_dump(mode="json"),
            draws_done=self.parameters.samples,
            draws_total=self.parameters.samples,
            headline=headline,
            tables=tables,
            methods=f"{self.model.methods} {methods}",
            facts={"n_cells": len(self.model.cell_names), "n_genes": len(self.model.genes)},
            notes=[*notes, *self.model.notes, *self.cells.uns.get("notes", [])],
        )


def _run_task(
    model: Model, measure: Analysis, draws: list[tuple[int, float]], seed: int
) -> list[Any]:
    return [
        _call(
            measure,
            model.sample(number, scale=scale, seed=seed),
            f"synthetic sample {number} at λ = {scale:g}",
        )
        for number, scale in draws
    ]


def _call(measure: Analysis, adata: AnnData, which: str) -> Any:
    try:
        with one_thread():
            return measure(adata)
    except Exception as error:
        error.add_note(f"This happened while analysing {which}.")
        raise
