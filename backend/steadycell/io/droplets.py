"""Telling cells from empty droplets in an unfiltered matrix."""

import numpy as np

_FEWEST_BARCODES = 2000
_EXPECTED_CELLS = 3000
_EMPTY_BELOW = 200
_USUAL_THRESHOLD = 500


def empty_droplet_threshold(totals: np.ndarray) -> int | None:
    """The fewest counts of a cell, or None if the barcodes have been filtered already.

    It starts from Cell Ranger 2's rule, a tenth of the 99th percentile of the cells (Zheng et al.
    2017). That rule loses small cells, so it is lowered towards 500 while it stays five times
    above the ambient RNA.
    """
    if len(totals) < _FEWEST_BARCODES:
        return None
    ranked = np.sort(totals)[::-1]
    n_cells = min(_EXPECTED_CELLS, len(ranked) // 10)
    while (n_above := np.count_nonzero(ranked >= max(1, ranked[n_cells // 100] / 10))) > n_cells:
        n_cells = int(n_above)
    large, typical = ranked[n_cells // 100], ranked[len(ranked) // 2]
    if typical >= _EMPTY_BELOW or large < 100 * max(1, typical):
        return None
    ambient = ranked[(ranked < large / 10) & (ranked >= 10)]
    floor = 5 * np.median(ambient) if len(ambient) else 0
    return int(min(large / 10, max(_USUAL_THRESHOLD, floor)))
