"""Drawing the samples that are set against held-out donors (Figure 3)."""

import numpy as np
from anndata import AnnData
from scipy import sparse

from steadycell.analyses.validate.cohort import Cohort
from steadycell.analyses.validate.parameters import FEWEST_SAMPLES, Parameters
from steadycell.analyses.validate.transfer import Transfer
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.model import Model
from steadycell.records import record
from steadycell.sample import Sample
from steadycell.validation import comparators
from steadycell.validation.mixing import lisi
from steadycell.validation.pseudo_bulk import LogScale
from steadycell.validation.single_cell import (
    CELLS_PER_SAMPLE,
    FEWEST_CELLS,
    MOST_EMBEDDED,
    intraclass_correlations,
    rarefy,
    shared_components,
)
from steadycell.validation.statistics import some_of

Generator = tuple[str, float | None]
"""A name and, for steadycell, its λ."""

REAL: Generator = ("real", None)
COMPARATORS: list[Generator] = [(name, None) for name in comparators.NAMES]
# The samples are compared cell by cell once, in the last draw that every job has.
CELLS_DRAW = FEWEST_SAMPLES - 1
_SHOWN_SCALES = (0.5, 1.0, 2.0)
_SCALES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0)
_MIN_DETECTED = 0.05
_FEWEST_GENES, _MOST_GENES = 30, 2000
_MOST_CELL_SAMPLES = 20
_PSEUDO_BULK_STREAM, _CELLS_STREAM = 11, 12


def curve_generators(parameters: Parameters) -> list[Generator]:
    return [("steadycell", scale) for scale in sorted({*_SCALES, parameters.scale})]


def shown_generators(parameters: Parameters) -> list[Generator]:
    scales = sorted({*_SHOWN_SCALES, parameters.judged_scale})
    return [*(("steadycell", scale) for scale in scales), *COMPARATORS]


@record
class Donors:
    """The held-out donors on the compared `genes` (positions in the model).

    `cells` has some cells of each, and `depth` is the 10th percentile of their counts.
    """

    reference: str
    genes: np.ndarray
    log_scale: LogScale
    pseudo_bulks: np.ndarray
    cells: list[sparse.csc_array]
    depth: int
    others: comparators.Comparators

    @classmethod
    def of(cls, model: Model, cells: AnnData, cohort: Cohort, context: Context) -> "Donors":
        rows, name, whole = dict(cohort.rows), str(cohort.reference), Sample.of(cells)
        bulk = model.conditions[0].bulk
        reference = whole.select(rows.pop(name)).counts[:, model.gene_columns]
        detected = np.diff(reference.indptr) / reference.shape[0]
        genes = np.flatnonzero((detected > _MIN_DETECTED) & ~bulk.borrowed)
        if len(genes) < _FEWEST_GENES:
            raise InputError(
                f"Only {len(genes)} genes are in the bulk and in over 5% of the cells of donor "
                f"'{name}'; comparing donors needs {_FEWEST_GENES}. Leave out the donor column "
                "(sample_by) to check the fit alone."
            )
        genes = genes[some_of(len(genes), _MOST_GENES)]
        counts = reference[:, genes].toarray()
        totals = counts.sum(axis=0, dtype=np.float64)
        compared = whole.select(genes=model.gene_columns[genes])
        held_out = [compared.select(own) for own in rows.values()]
        few = [
            held_out[donor].select(some_of(len(held_out[donor].totals), CELLS_PER_SAMPLE)).counts
            for donor in some_of(len(held_out), _MOST_CELL_SAMPLES)
        ]
        return cls(
            reference=name,
            genes=genes,
            log_scale=LogScale(
                reference=totals,
                levels=totals * bulk.cpm_per_count,
                pseudo_counts=bulk.pseudo_counts[genes],
                bulk_means=bulk.logs[:, genes].mean(axis=0),
            ),
            pseudo_bulks=np.array([donor.gene_totals() for donor in held_out]),
            cells=few,
            depth=max(int(np.quantile(sparse.vstack(few).sum(axis=1), 0.1)), 1),
            others=comparators.Comparators.fit(counts, context),
        )

    def measure(
        self, model: Model, transfer: Transfer, parameters: Parameters, index: int
    ) -> dict[str, np.ndarray]:
        """Pseudo-bulks: a row for each of the curve's generators, then for each comparator."""
        random = np.random.default_rng([parameters.seed, index, _PSEUDO_BULK_STREAM])
        rows = [
            self.others.pseudo_bulk(name, random)
            if scale is None
            else transfer.pseudo_bulk(model, index, scale, parameters.seed)[self.genes]
            for name, scale in [*curve_generators(parameters), *COMPARATORS]
        ]
        arrays = {"donor_pseudo_bulks": np.array(rows, np.float32)}
        return arrays | self._measure_cells(model, parameters) if index == CELLS_DRAW else arrays

    def _measure_cells(self, model: Model, parameters: Parameters) -> dict[str, np.ndarray]:
        """Rows for the real donors, then for the shown generators; NaN where cells are too few."""
        generators = [REAL, *shown_generators(parameters)]
        iccs, embedded = np.full((len(generators), len(self.genes)), np.nan), {}
        for row, generator in enumerate(generators):
            samples = [
                self._rarefied(model, generator, number, parameters.seed)
                for number in range(len(self.cells))
            ]
            samples = [sample for sample in samples if len(sample) >= FEWEST_CELLS]
            if len(samples) > 1:
                iccs[row] = intraclass_correlations(samples)
                embedded[row] = [sample[:MOST_EMBEDDED].copy() for sample in samples]
        if not embedded:
            return {}
        rows = np.concatenate([[row] * len(samples) for row, samples in embedded.items()])
        pooled = [sample for samples in embedded.values() for sample in samples]
        size = min(map(len, pooled))
        scores = shared_components(np.array([sample[:size] for sample in pooled]))
        mlisi = np.full(len(generators), np.nan)
        for row, samples in embedded.items():
            labels = np.repeat(np.arange(len(samples)), size)
            mlisi[row] = np.median(lisi(np.concatenate(list(scores[rows == row])), labels))
        return {"icc": iccs, "sample_mlisi": mlisi, "scores": scores[..., :2], "score_rows": rows}

    def _rarefied(self, model: Model, generator: Generator, number: int, seed: int) -> np.ndarray:
        name, scale = generator
        random = np.random.default_rng([seed, number, _CELLS_STREAM])
        if generator == REAL:
            counts = self.cells[number].toarray()
        elif scale is None:
            counts = self.others.cells(name, CELLS_PER_SAMPLE, random)
        else:
            rows = np.sort(random.permutation(len(self.others.counts))[:CELLS_PER_SAMPLE])
            drawn = model.draw(number, scale=scale, seed=seed, cells=rows)
            counts = drawn.counts[:, self.genes].toarray()
        return rarefy(random.permutation(counts), self.depth, random)
