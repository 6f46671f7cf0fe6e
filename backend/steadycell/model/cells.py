"""Step 1: the model of the cells, and step 4: drawing from it."""

import numpy as np
from scipy import sparse

from steadycell.clustering.pca import principal_components
from steadycell.context import Context
from steadycell.model.copula import fit_loadings
from steadycell.model.dispersion import improve_theta
from steadycell.model.kernels import draw_counts
from steadycell.model.regression import dense_blocks, exponentiate, regress
from steadycell.model.splines import N_PCS, spline_design
from steadycell.records import record
from steadycell.sample import Sample

MAX_FITTED_CELLS = 20_000
_MOST_PCS = 40
_CELLS_PER_PC = 30
_CELLS_THAT_SET_NOISE = 4000
_CLEARLY_ABOVE = 1.25
_RIDGE = 4.0
_TILE_VALUES = 2**17


@record
class Marginals:
    """The label-free fit. The design's columns are log depth, the splines and the intercept."""

    design: np.ndarray
    coefficients: np.ndarray
    theta: np.ndarray
    converged: np.ndarray


@record
class CellModel:
    """Log means are `design @ coefficients.T`; the last columns mark the biological samples.

    `expected` is each biological sample's expected count of each gene, and `other_counts` each
    cell's count of genes outside the model.
    """

    design: np.ndarray
    coefficients: np.ndarray
    theta: np.ndarray
    loadings: np.ndarray
    expected: np.ndarray
    other_counts: np.ndarray

    def draw(
        self,
        log_shifts: np.ndarray,
        random: np.random.Generator,
        cells: np.ndarray,
        kept: np.ndarray | None = None,
        with_totals: bool = True,
    ) -> Sample:
        """Counts of these cells, with means times exp(`log_shifts`) in each biological sample.

        A cell's counts do not depend on which other cells are drawn. `kept` marks the genes to
        return; `with_totals`, the others still count toward the totals.
        """
        n_all, n_genes = len(self.design), len(self.theta)
        cell_keys = random.integers(2**32, size=n_all, dtype=np.uint32)[cells]
        gene_keys = random.integers(2**32, size=n_genes, dtype=np.uint32)
        factors = random.standard_normal((n_all, self.loadings.shape[1]), np.float32)[cells].T
        own_sd = np.sqrt(1 - np.square(self.loadings).sum(axis=1))
        coefficients = self.coefficients.copy()
        coefficients[:, -len(log_shifts) :] += log_shifts.T
        design = np.ascontiguousarray(self.design[cells].T)

        tile = max(_TILE_VALUES // max(len(cells), 1), 48)
        tile_rows, tile_counts = np.empty((2, tile * len(cells) + 1), np.int32)
        # A bytearray grows in place, where joining the tiles would double the peak memory.
        rows, counts = bytearray(), bytearray()
        sizes, totals = np.zeros(n_genes + 1, np.int64), self.other_counts[cells]
        for first in range(0, n_genes, tile):
            genes = slice(first, first + tile)
            if not (with_totals or kept is None or kept[genes].any()):
                continue
            written = draw_counts(
                coefficients[genes] @ design,
                self.theta[genes],
                self.loadings[genes][own_sd[genes] < 1] @ factors,
                own_sd[genes],
                gene_keys[genes],
                cell_keys,
                tile_rows,
                tile_counts,
                sizes[1:][genes],
                totals,
            )
            entries = slice(None) if kept is None else kept[genes].repeat(sizes[1:][genes])
            rows += tile_rows[:written][entries].data
            counts += tile_counts[:written][entries].data
        sizes = sizes if kept is None else sizes[np.append(True, kept)]
        arrays = (np.frombuffer(counts, np.int32), np.frombuffer(rows, np.int32))
        starts = sizes.cumsum(dtype=np.int32)
        matrix = sparse.csc_array((*arrays, starts), (len(cells), len(starts) - 1))
        return Sample(matrix, np.maximum(totals, 1))


def cell_scores(sample: Sample) -> np.ndarray:
    """The top ten PCs, and any more that stand well above noise: ten cannot hold 20 cell types.

    A small sample gets fewer, since its splines would otherwise pass through every cell.
    """
    n_cells, n_genes = sample.counts.shape
    most = min(_MOST_PCS, n_cells // _CELLS_PER_PC, n_genes // 3)
    if not most:
        return np.empty((n_cells, 0))
    for n_pcs in sorted({min(n, most) for n in (N_PCS + 4, _MOST_PCS)}):
        found = principal_components(sample, n_pcs)
        # The Marchenko-Pastur edge. Past some size, what else clears it is too faint to matter.
        edge = (1 + np.sqrt(len(found.genes) / min(n_cells, _CELLS_THAT_SET_NOISE))) ** 2
        n_clear = (found.scores.var(axis=0) > _CLEARLY_ABOVE * edge).sum()
        if n_clear < n_pcs:
            break
    return found.scores[:, : max(N_PCS, n_clear)]


def fit_marginals(
    sample: Sample, columns: np.ndarray, scores: np.ndarray, context: Context
) -> Marginals:
    fitted = np.sort(np.random.default_rng(0).permutation(len(scores))[:MAX_FITTED_CELLS])
    splines = spline_design(scores, fitted).astype(np.float32)
    depth = np.log(sample.totals / np.median(sample.totals)).astype(np.float32)
    counts = sample.select(fitted).select(genes=columns).counts
    fit = regress(counts, splines[fitted], depth[fitted], context, ridge=_RIDGE)
    coefficients = np.column_stack([np.ones(len(fit.theta)), fit.coefficients]).astype(np.float32)
    return Marginals(np.column_stack([depth, splines]), coefficients, fit.theta, fit.converged)


def fit_cells(
    sample: Sample,
    columns: np.ndarray,
    marginals: Marginals,
    groups: np.ndarray,
    biological_samples: np.ndarray,
    context: Context,
) -> CellModel:
    """Add two sets of labels (codes from 0) to the label-free fit, then fit the copula.

    Each label gets the effect that makes its cells' expected count of a gene the observed one,
    so a difference that the PCs do not carry is kept.
    """
    codings = [biological_samples, groups]
    marks = [np.eye(codes.max() + 1, dtype=np.float32)[codes] for codes in codings]
    effects = [np.zeros((len(marginals.theta), mark.shape[1]), np.float32) for mark in marks]
    rounds = 6 if biological_samples.any() and groups.any() else 1
    theta = marginals.theta.copy()
    expected = np.empty(effects[0].shape[::-1])
    for genes, counts in dense_blocks(sample.counts, columns, marginals.design.dtype):
        context.checkpoint()
        means = exponentiate(marginals.coefficients[genes] @ marginals.design.T)
        observed = [counts @ mark for mark in marks]
        for _ in range(rounds):
            for mark, effect, total in zip(marks, effects, observed, strict=True):
                ratio = (total + 0.01) / (means @ mark + 0.01)
                effect[genes] += np.log(ratio)
                means *= ratio @ mark.T if mark.shape[1] > 1 else ratio
        expected[:, genes] = (means @ marks[0]).T
        theta[genes] = _refit_theta(counts, means, theta[genes])

    design = np.hstack([marginals.design, *marks[::-1]])
    coefficients = np.hstack([marginals.coefficients, *effects[::-1]])
    loadings = fit_loadings(sample.counts, columns, design, coefficients, theta)
    modelled = np.bincount(columns, minlength=sample.counts.shape[1]).astype(np.int32)
    other_counts = sample.totals - sample.counts @ modelled
    return CellModel(design, coefficients, theta, loadings, expected, other_counts)


def _refit_theta(counts: np.ndarray, means: np.ndarray, theta: np.ndarray) -> np.ndarray:
    active = np.arange(len(theta))
    for _ in range(10):
        theta[active], gain = improve_theta(counts, means, theta[active])
        moving = gain > 0.5
        if not moving.any():
            break
        active, counts, means = active[moving], counts[moving], means[moving]
    return theta
