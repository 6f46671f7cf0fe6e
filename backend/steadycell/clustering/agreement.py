"""How far two clusterings of the same cells agree, as a whole and cluster by cluster.

Everything comes from their table of overlaps. A label of −1 marks a cell that was not drawn, or
has no label; such cells are left out.
"""

import numpy as np
from scipy.special import entr


def overlaps(reference: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Reference clusters × new clusters: the cells that they share."""
    n_rows, n_columns = int(reference.max()) + 2, max(int(labels.max()), 0) + 2
    cell = (reference.astype(np.int64) + 1) * n_columns + labels + 1
    return np.bincount(cell, minlength=n_rows * n_columns).reshape(n_rows, n_columns)[1:, 1:]


def agreement(shared: np.ndarray) -> np.ndarray:
    """ARI, NMI, the Jaccard index and FMI. Each is 1 for identical clusterings."""
    n_cells, rows, columns = shared.sum(), shared.sum(axis=1), shared.sum(axis=0)
    both, first, second, every = (
        np.sum(sizes * (sizes - 1.0)) / 2 for sizes in (shared, rows, columns, n_cells)
    )
    if both == first == second:
        return np.ones(4)
    chance = first * second / every
    apart = entr(rows / n_cells).sum() + entr(columns / n_cells).sum()
    return np.array(
        [
            (both - chance) / ((first + second) / 2 - chance),
            max(2 * (1 - entr(shared / n_cells).sum() / apart), 0),
            both / (first + second - both),
            both / np.sqrt(first * second) if both else 0,
        ]
    )


def best_matches(shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each reference cluster's largest Jaccard index, and the new cluster that has it.

    This is Hennig's (2007) measure. A tie goes to the lowest label, and a cluster with no cell
    drawn gets NaN and −1.
    """
    sizes = shared.sum(axis=1)
    jaccard = shared / np.maximum(sizes[:, None] + shared.sum(axis=0) - shared, 1)
    drawn = sizes > 0
    return np.where(drawn, jaccard.max(axis=1), np.nan), np.where(drawn, jaccard.argmax(axis=1), -1)
