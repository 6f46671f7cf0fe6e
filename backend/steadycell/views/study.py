"""A prepared job together with its inputs: what views and exports are made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from cachetools import LRUCache

from steadycell.analyses import module_of
from steadycell.analyses.parameters import BaseParameters
from steadycell.analyses.shape import Inputs, Job, filter_cells, outline_of
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.model import Model
from steadycell.result import Result
from steadycell.sample import Sample
from steadycell.threads import one_thread
from steadycell.views.queries import EXPORTS, VIEWS, parse_query

_TOTALS_KEPT = 32


@dataclass
class Study:
    """`sources` holds the keywords that name the inputs, for the command that repeats the run."""

    job: Job
    parameters: BaseParameters
    load_inputs: Callable[[], Inputs]
    context: Context
    sources: Mapping[str, Any]
    _totals: LRUCache = field(default_factory=lambda: LRUCache(_TOTALS_KEPT), init=False)

    def view(self, name: str, query: Mapping[str, Any]) -> pd.DataFrame:
        parsed = parse_query(VIEWS, name, query)
        make = getattr(import_module("steadycell.views.tables"), name)
        with one_thread():
            return make(self, parsed)

    def export(self, name: str, query: Mapping[str, Any], result: Result, path: Path) -> None:
        parsed = parse_query(EXPORTS, name, query)
        result.viewer = self.view
        getattr(import_module("steadycell.views.exports"), name)(self, parsed, result, path)

    @cached_property
    def cells(self) -> AnnData:
        """The cells that were analysed, with all their genes."""
        inputs = self.load_inputs()
        inputs = filter_cells(inputs, self.parameters, outline_of(inputs))
        cells = inputs.cells
        if inputs.cells_b is not None:
            cells = module_of("de", "uploads").join_uploads(inputs, self.parameters)
        if self.has_model and len(self.model.cell_names) < cells.n_obs:
            return cells[np.sort(cells.obs_names.get_indexer(self.model.cell_names))].copy()
        return cells

    @cached_property
    def real(self) -> Sample:
        return Sample.of(self.cells)

    def synthetic(self, number: int, scale: float | None, columns: np.ndarray) -> Sample:
        """Some genes of a sample. Its cells' totals need all genes, so they are drawn only once."""
        scale, seed = self.scale_or_default(scale), self.parameters.seed
        totals = self._totals.get((number, scale))
        drawn = self.model.draw(
            number - 1, scale=scale, seed=seed, columns=columns, with_totals=totals is None
        )
        return Sample(drawn.counts, self._totals.setdefault((number, scale), drawn.totals))

    @property
    def has_model(self) -> bool:
        return hasattr(self.job.prepared, "model")

    def require_model(self) -> None:
        if not self.has_model:
            raise InputError("This analysis draws no synthetic samples.")

    @property
    def model(self) -> Model:
        self.require_model()
        return self.job.prepared.model

    def scale_or_default(self, scale: float | None) -> float:
        return getattr(self.parameters, "scale", 1.0) if scale is None else scale
