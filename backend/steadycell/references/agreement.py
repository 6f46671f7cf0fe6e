"""How well a bulk's typical sample agrees with the cells' pseudo-bulk.

Correlation alone cannot tell: blood cells correlate about as well with heart as with blood, since
gene length and read mapping differ between the two technologies. What a wrong tissue lacks is the
genes that mark the cells' types.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from steadycell.references.check import Verdict

_TOP_GENES = 1000
_BLOCK_GENES = 100
_FEWEST_MARKERS = 10
SCARCE_FOLD = 10
# Blood bulks lack up to 21% of the markers of blood cells, and other tissues mostly over a third.
_DOUBTFUL_MARKER_SHARE, _POOR_MARKER_SHARE = 0.25, 0.3
_POOR_CORRELATION = 0.1
_DOUBTFUL_ABSENT_SHARE = 0.04


@dataclass(frozen=True)
class Agreement:
    """`markers` are positions; `scarce` marks each gene that the bulk has far less of."""

    cells_cpm: np.ndarray
    bulk_cpm: np.ndarray
    correlation: float
    markers: np.ndarray
    scarce: np.ndarray
    absent_share: float

    @property
    def n_scarce_markers(self) -> int:
        return int(self.scarce[self.markers].sum())

    @property
    def verdict(self) -> Verdict:
        if self._scarce_share >= _POOR_MARKER_SHARE or self.correlation < _POOR_CORRELATION:
            return "poor"
        return "doubtful" if self._evidence() else "fair"

    def warnings(self) -> list[str]:
        if self.verdict == "poor":
            return [
                f"The bulk does not fit these cells: {self._evidence()}. It may be another tissue, "
                "or one of which these cells are a small part. Do not rely on results made with "
                "it; use a bulk of the same tissue or cell type."
            ]
        advice = "Check that it is the same tissue."
        doubt = self._evidence()
        return [f"The bulk may not fit these cells: {doubt}. {advice}"] if doubt else []

    @property
    def _scarce_share(self) -> float:
        enough = len(self.markers) >= _FEWEST_MARKERS
        return self.n_scarce_markers / len(self.markers) if enough else 0.0

    def _evidence(self) -> str:
        if self.correlation < _POOR_CORRELATION:
            return f"its expression is unrelated to theirs (correlation {self.correlation:.2f})"
        if self._scarce_share >= _DOUBTFUL_MARKER_SHARE:
            return (
                f"{self.n_scarce_markers} of the {len(self.markers)} genes that best tell the "
                f"cells apart are over {SCARCE_FOLD} times scarcer in it"
            )
        if self.absent_share >= _DOUBTFUL_ABSENT_SHARE:
            return f"{self.absent_share:.0%} of their most expressed genes are all but absent in it"
        return ""


def agreement(
    values: np.ndarray, pseudo_bulk: np.ndarray, is_marker: np.ndarray | None = None
) -> Agreement:
    """Compare samples × genes with the cells' totals of the same genes."""
    typical = np.median(values / values.sum(axis=1, keepdims=True), axis=0)
    cells, bulk = (1e6 * one / (one.sum() or 1) for one in (pseudo_bulk, typical))
    log_cells, log_bulk = np.log1p(cells), np.log1p(bulk)
    top = np.argsort(-cells, kind="stable")[: min(_TOP_GENES, np.count_nonzero(cells) // 2 + 1)]
    excess = log_cells - log_bulk
    varied = log_cells.std() > 0 and log_bulk.std() > 0
    return Agreement(
        cells_cpm=cells,
        bulk_cpm=bulk,
        correlation=float(np.corrcoef(log_cells, log_bulk)[0, 1]) if varied else 0.0,
        markers=np.flatnonzero([] if is_marker is None else is_marker),
        scarce=excess - np.median(excess[top]) > np.log(SCARCE_FOLD),
        absent_share=float((bulk[top] < 1).mean()),
    )


def marker_genes(counts: sparse.csc_array, pseudo_bulk: np.ndarray) -> np.ndarray:
    """Of the most expressed genes, the tenth that vary most between cells beyond counting noise."""
    top = np.argsort(-pseudo_bulk, kind="stable")[: min(_TOP_GENES, np.count_nonzero(pseudo_bulk))]
    blocks = np.array_split(top, len(top) // _BLOCK_GENES + 1)
    weights = 1 / np.maximum(sum(counts[:, genes].sum(axis=1) for genes in blocks), 1)
    squares = []
    for genes in blocks:
        block = counts[:, genes].astype(np.float64)
        # Under Poisson noise, x(x - 1) estimates the square of the rate.
        block.data *= block.data - 1
        squares.append(weights @ block)
    unevenness = np.concatenate(squares) / pseudo_bulk[top] ** 2
    return top[np.argsort(-unevenness, kind="stable")[: len(top) // 10]]
