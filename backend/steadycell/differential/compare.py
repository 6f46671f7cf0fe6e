"""Any of the six tests on all genes of one sample, real or synthetic."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from steadycell.differential.closed_form import bimod, poisson, welch
from steadycell.differential.logistic import logistic
from steadycell.differential.negative_binomial import negative_binomial
from steadycell.differential.p_values import log_benjamini_hochberg
from steadycell.differential.sides import Block, Sides
from steadycell.differential.wilcoxon import wilcoxon
from steadycell.records import record
from steadycell.sample import Sample

TESTS: dict[str, Callable[[Block], np.ndarray]] = {
    "wilcox": wilcoxon,
    "t": welch,
    "bimod": bimod,
    "lr": logistic,
    "poisson": poisson,
    "negbinom": negative_binomial,
}
_BLOCK_COUNTS = 2**16
# Each block repeats some work on every cell, which this many counts a cell outweigh.
_BLOCK_COUNTS_PER_CELL = 30


@record
class Evidence:
    """Natural logs of p-values as comparison × test × gene, and what does not depend on the test.

    `log2_fold_change` is comparison × gene. `detected`, the share of cells with a count, is
    side × comparison × gene.
    """

    log_p: np.ndarray
    log_p_adjusted: np.ndarray
    log2_fold_change: np.ndarray
    detected: np.ndarray


def compare(sample: Sample, sides: Sides, tests: Sequence[str]) -> Evidence:
    """Test every gene, and adjust over all genes. A gene that cannot be tested has p = 1."""
    log_p, fold_changes, n_detected = [], [], []
    for genes in gene_blocks(sample):
        block = Block.of(genes, sides)
        log_p.append(np.stack([TESTS[test](block) for test in tests], axis=1))
        fold_changes.append(block.log2_fold_change())
        n_detected.append(block.n_detected)
    joined = np.concatenate(log_p, axis=-1)
    return Evidence(
        log_p=joined,
        log_p_adjusted=log_benjamini_hochberg(joined),
        log2_fold_change=np.concatenate(fold_changes, axis=-1),
        detected=np.concatenate(n_detected, axis=-1) / sides.total(),
    )


def gene_blocks(sample: Sample) -> Iterator[Sample]:
    """Runs of genes, small enough that a test's working arrays add little to the sample."""
    counts = sample.counts
    n_cells, n_genes = counts.shape
    size = max(_BLOCK_COUNTS, _BLOCK_COUNTS_PER_CELL * n_cells)
    cuts = np.searchsorted(counts.indptr, np.arange(size, counts.nnz, size))
    for first, stop in pairwise(np.unique([0, *cuts, n_genes])):
        starts = counts.indptr[first : stop + 1]
        entries = slice(starts[0], starts[-1])
        # One index type, so that each kernel is compiled once.
        cells, starts = counts.indices[entries], starts - starts[0]
        arrays = counts.data[entries], np.asarray(cells, np.int32), np.asarray(starts, np.int32)
        yield Sample(sparse.csc_array(arrays, shape=(n_cells, stop - first)), sample.totals)
