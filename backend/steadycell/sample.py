"""The one form in which real and synthetic counts reach an analysis."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from steadycell.records import record

if TYPE_CHECKING:
    from anndata import AnnData

NORMALISED_TOTAL = 1e4


@record
class Sample:
    """Counts of one real or synthetic sample.

    `counts` is cells × genes, int32, stored gene by gene with sorted indices and no stored zero.
    `totals` (float64) also holds the counts of genes that were left out, so the normalised value
    is always log1p(count / total × 10,000).
    """

    counts: sparse.csc_array
    totals: np.ndarray

    @classmethod
    def of(cls, cells: "AnnData") -> "Sample":
        """All genes of cells that `steadycell.io` has read. Shares their memory where it can."""
        counts = sparse.csc_array(cells.X)
        return cls(counts, counts @ np.ones(counts.shape[1], np.int32) + 0.0)

    def gene_totals(self) -> np.ndarray:
        """The pseudo-bulk (Eq. 5), summed in blocks: SciPy would copy all counts as floats."""
        starts = range(0, self.counts.shape[1], 512)
        blocks = (self.counts[:, first : first + 512] for first in starts)
        return np.concatenate([block.sum(axis=0, dtype=np.float64) for block in blocks])

    def select(self, cells: np.ndarray | None = None, genes: np.ndarray | None = None) -> "Sample":
        """The cells and genes at these positions; cell positions must increase."""
        every_gene = genes is None or np.array_equal(genes, np.arange(self.counts.shape[1]))
        counts = self.counts if every_gene else self.counts[:, genes]
        if cells is None or len(cells) == len(self.totals):
            return Sample(counts, self.totals)
        return Sample(counts[cells], self.totals[cells])
