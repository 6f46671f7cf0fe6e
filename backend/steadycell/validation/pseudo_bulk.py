"""Pseudo-bulk profiles (Eq. 23 to 25), and drawing them without drawing the cells."""

import numpy as np

from steadycell.model.cells import CellModel
from steadycell.records import record

_BLOCK_VALUES = 2**22


@record
class Totals:
    """The distribution of each gene's sum over cells, whose variance is `mean` + `excess`."""

    mean: np.ndarray
    excess: np.ndarray

    @classmethod
    def of(cls, cells: CellModel, donor: int) -> "Totals":
        """Over the cells of the biological sample at this position."""
        design = cells.design[cells.design[:, donor - len(cells.expected)] > 0]
        block = max(_BLOCK_VALUES // len(design), 1)
        squares = [
            np.exp(2 * cells.coefficients[first : first + block] @ design.T).sum(axis=1)
            for first in range(0, len(cells.theta), block)
        ]
        return cls(cells.expected[donor], np.concatenate(squares) / cells.theta)

    def draw(self, expected: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Sums when a shift has moved each gene's mean to `expected`.

        Cells are independent, so a negative binomial with the sum's mean and variance stands in
        for the sum. It omits only the copula's share of the counting noise.
        """
        shape = (self.mean**2 + 1e-12) / (self.excess + 1e-20)
        return random.poisson(random.gamma(shape, expected / shape))


@record
class LogScale:
    """log(CPM + c) + ξ, on which the reference's counts lie at the bulk's mean.

    `levels` is the CPM that each gene's `reference` count stands for.
    """

    reference: np.ndarray
    levels: np.ndarray
    pseudo_counts: np.ndarray
    bulk_means: np.ndarray

    def profiles(self, counts: np.ndarray) -> np.ndarray:
        """Samples × genes, scaled by the median of ratios as the bulk is."""
        expressed = self.reference >= np.median(self.reference)
        ratios = (counts[:, expressed] + 0.5) / (self.reference[expressed] + 0.5)
        cpm = counts / np.median(ratios, axis=1, keepdims=True) * (self.levels / self.reference)
        offsets = self.bulk_means - np.log(self.levels + self.pseudo_counts)
        return np.log(cpm + self.pseudo_counts) + offsets
