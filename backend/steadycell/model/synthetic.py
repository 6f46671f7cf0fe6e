"""The fitted model, from which synthetic samples are drawn."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from steadycell.analyses.parameters import MAX_SCALE
from steadycell.errors import InputError
from steadycell.model.bulk import BulkModel
from steadycell.model.cells import CellModel
from steadycell.model.shifts import balance, draw_log_omega
from steadycell.records import record
from steadycell.sample import Sample
from steadycell.threads import one_thread

# Separate random streams of one sample, so that its δ is the same at every λ and for any cells.
_SHIFTS, _COUNTS = 0, 1


@record
class Condition:
    """The cells at `rows`, with their own model and bulk. Most data have a single condition.

    `donors` numbers its biological samples; a number that two conditions share is one shift.
    """

    rows: np.ndarray
    cells: CellModel
    bulk: BulkModel
    donors: np.ndarray

    def among(self, cells: np.ndarray | None) -> np.ndarray:
        """Which of this condition's cells stand at these positions in the whole."""
        return np.flatnonzero(np.isin(self.rows, self.rows if cells is None else cells))

    def log_shifts(self, index: int, scale: float, seed: int) -> np.ndarray:
        """Biological samples × genes: the log of what multiplies each mean (Eq. 11)."""
        shifts = []
        for donor, expected in zip(self.donors, self.cells.expected, strict=True):
            random = np.random.default_rng([seed, index, _SHIFTS, donor])
            shifts.append(balance(scale * draw_log_omega(self.bulk, random), expected))
        return np.array(shifts)


@record
class Model:
    """A model of the user's cells that carries the bulk's variation between samples.

    `genes` has a row for each modelled gene: `bulk_sd`, the spread of its log shift; `borrowed`,
    if that spread is other genes'; and `on_off`, if donors either lack it or express it.
    `left_out` gives the reason for each other gene.
    """

    conditions: list[Condition]
    annotations: pd.DataFrame
    gene_columns: np.ndarray
    genes: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]
    methods: str

    def __repr__(self) -> str:
        return (
            f"<steadycell model of {len(self.annotations):,} cells and {len(self.genes):,} genes>"
        )

    @property
    def cell_names(self) -> np.ndarray:
        return self.annotations.index.to_numpy(object)

    @property
    def gene_names(self) -> np.ndarray:
        return self.genes["gene"].to_numpy(object)

    def sample(self, number: int = 1, *, scale: float = 1.0, seed: int = 0) -> AnnData:
        """Synthetic sample `number` (from 1): the same cells, in order, with new counts.

        `obs["total_counts"]` includes the genes that were left out; normalise by it.
        """
        if number < 1 or seed < 0 or not 0 <= scale <= MAX_SCALE:
            raise InputError(
                f"Samples are numbered from 1, seeds from 0, and the scale is 0 to {MAX_SCALE:g}."
            )
        with one_thread():
            drawn = self.draw(number - 1, scale=scale, seed=seed)
        return self.as_adata(drawn, number, scale, seed)

    def as_adata(self, drawn: Sample, number: int, scale: float, seed: int) -> AnnData:
        return AnnData(
            sparse.csr_matrix(drawn.counts),
            obs=self.annotations.assign(total_counts=drawn.totals),
            var=self.genes.set_index("gene").rename_axis(None),
            uns={"synthetic": {"sample": number, "scale": scale, "seed": seed}},
        )

    def draw(
        self,
        index: int,
        *,
        scale: float,
        seed: int,
        cells: np.ndarray | None = None,
        columns: np.ndarray | None = None,
        with_totals: bool = True,
    ) -> Sample:
        """The counts of sample `index` (from 0), for the cells at these increasing positions.

        `columns` keeps only the genes that have those positions in the data. Not `with_totals`,
        most other genes are never drawn, and the totals mean nothing.
        """
        parts = self.draw_conditions(
            index, scale=scale, seed=seed, cells=cells, columns=columns, with_totals=with_totals
        )
        if len(parts) == 1:
            return parts[0]
        return _interleave(parts, [part.rows[part.among(cells)] for part in self.conditions])

    def draw_conditions(
        self,
        index: int,
        *,
        scale: float,
        seed: int,
        cells: np.ndarray | None = None,
        columns: np.ndarray | None = None,
        with_totals: bool = True,
    ) -> list[Sample]:
        """As `draw`, with each condition's cells apart, which saves a copy."""
        return [
            condition.cells.draw(
                condition.log_shifts(index, scale, seed),
                np.random.default_rng([seed, index, _COUNTS, number]),
                condition.among(cells),
                None if columns is None else np.isin(self.gene_columns, columns),
                with_totals,
            )
            for number, condition in enumerate(self.conditions)
        ]

    def real(self, adata: AnnData, cells: np.ndarray | None = None) -> Sample:
        """The counts that the model was fitted to, on the same genes as its draws."""
        return Sample.of(adata).select(cells, self.gene_columns)


def _interleave(parts: list[Sample], rows: list[np.ndarray]) -> Sample:
    """Put the conditions' cells back in their order. Empties `parts` to save memory."""
    positions = np.sort(np.concatenate(rows))
    totals = np.empty(len(positions))
    spread = []
    for own_rows in rows:
        part = parts.pop(0)
        places = np.searchsorted(positions, own_rows).astype(np.int32)
        totals[places] = part.totals
        arrays = (part.counts.data, places[part.counts.indices], part.counts.indptr)
        spread.append(sparse.csc_array(arrays, (len(positions), part.counts.shape[1])))
    del part
    return Sample(sum(spread[1:], spread[0]), totals)
