"""The two sides of each comparison, and the sums over them that the tests share."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from steadycell.sample import NORMALISED_TOTAL, Sample


@dataclass(frozen=True)
class Sides:
    """Group 0, 1, ... `n_compared` − 1, each against all other cells.

    `codes` (uint8) holds each cell's group, and `n_compared` for the cells that are only ever
    among the others. One group against another is therefore codes 0 and 1, with 1 compared.
    """

    codes: np.ndarray
    n_compared: int

    def split(self, sums: np.ndarray) -> np.ndarray:
        """From a row of sums for each code to an array of side × comparison × column."""
        others = 1 - np.eye(self.n_compared, self.n_compared + 1)
        return np.stack([sums[:-1], others @ sums])

    def total(self, per_cell: np.ndarray | None = None) -> np.ndarray:
        """The sum of a value over each side, or its number of cells: side × comparison × 1."""
        return self.split(np.bincount(self.codes, per_cell, self.n_compared + 1)[:, None])

    def gene_totals(self, sample: Sample, values: np.ndarray) -> np.ndarray:
        """Sums of a value that is given for each stored count: side × comparison × gene."""
        counts = sample.counts
        sums = _sum_by_code(values, counts.indices, counts.indptr, self.codes, self.n_compared + 1)
        return self.split(sums.T)


@dataclass(frozen=True)
class Block:
    """Some genes of a sample, with what several tests need. Sums are side × comparison × gene.

    `shares` is count / total for each stored count.
    """

    sample: Sample
    sides: Sides
    shares: np.ndarray
    n_detected: np.ndarray

    @classmethod
    def of(cls, sample: Sample, sides: Sides) -> "Block":
        shares = sample.counts.data / sample.totals.take(sample.counts.indices)
        return cls(sample, sides, shares, sides.gene_totals(sample, np.ones(len(shares))))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return self.sides.gene_totals(self.sample, values)

    def normalised(self) -> np.ndarray:
        return np.log1p(self.shares * NORMALISED_TOTAL)

    def log2_fold_change(self) -> np.ndarray:
        """Seurat 5's `avg_log2FC`: of the mean normalised counts, with 1 added to each sum."""
        means = (self.sums(self.shares) * NORMALISED_TOTAL + 1) / self.sides.total()
        return np.log2(means[0] / means[1])


@njit(cache=True, nogil=True)
def _sum_by_code(
    values: np.ndarray, cells: np.ndarray, starts: np.ndarray, codes: np.ndarray, n_codes: int
) -> np.ndarray:
    sums = np.zeros((len(starts) - 1, n_codes))
    for gene in range(len(sums)):
        row, gene_cells = sums[gene], cells[starts[gene] : starts[gene + 1]]
        gene_values = values[starts[gene] : starts[gene + 1]]
        for entry in range(len(gene_cells)):
            row[codes[np.uint32(gene_cells[entry])]] += gene_values[entry]
    return sums
