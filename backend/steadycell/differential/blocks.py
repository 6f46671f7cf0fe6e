"""Samples as runs of genes, small enough that a test's working arrays add little to them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from steadycell.sample import Sample

_BLOCK_COUNTS = 2**16
# Each block repeats some work on every cell, which this many counts a cell outweigh.
_BLOCK_COUNTS_PER_CELL = 30


def gene_blocks(*parts: Sample) -> Iterator[Sample]:
    """All genes of a sample, or of several whose cells follow one another."""
    totals = np.concatenate([part.totals for part in parts])
    sizes = np.sum([np.diff(part.counts.indptr) for part in parts], axis=0)
    for genes in _runs(sizes, len(totals)):
        columns = [_columns(part.counts, genes) for part in parts]
        yield Sample(columns[0] if len(parts) == 1 else sparse.vstack(columns, "csc"), totals)


def selected_blocks(sample: Sample, cells: np.ndarray, genes: np.ndarray) -> Iterator[Sample]:
    """The cells and genes at these increasing positions, which are never copied as a whole."""
    for run in _runs(np.diff(sample.counts.indptr)[genes], len(sample.totals)):
        block = sample.select(cells, genes[run])
        yield Sample(_columns(block.counts, slice(0, len(genes[run]))), block.totals)


def _runs(sizes: np.ndarray, n_cells: int) -> Iterator[slice]:
    ends, size = np.cumsum(sizes), max(_BLOCK_COUNTS, _BLOCK_COUNTS_PER_CELL * n_cells)
    cuts = np.searchsorted(ends, np.arange(size, ends[-1], size))
    return (slice(first, stop) for first, stop in pairwise(np.unique([0, *cuts, len(sizes)])))


def _columns(counts: sparse.csc_array, genes: slice) -> sparse.csc_array:
    starts = counts.indptr[genes.start : genes.stop + 1]
    entries = slice(starts[0], starts[-1])
    # One index type, so that each kernel is compiled once.
    indices = (np.asarray(part, np.int32) for part in (counts.indices[entries], starts - starts[0]))
    return sparse.csc_array((counts.data[entries], *indices), (counts.shape[0], len(starts) - 1))
