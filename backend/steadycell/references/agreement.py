"""How well a bulk's typical sample agrees with the cells' pseudo-bulk."""

from dataclasses import dataclass

import numpy as np

_TOP_GENES = 1000


@dataclass(frozen=True)
class Agreement:
    cells_cpm: np.ndarray
    bulk_cpm: np.ndarray
    correlation: float


def agreement(values: np.ndarray, pseudo_bulk: np.ndarray) -> Agreement:
    typical = np.median(values / values.sum(axis=1, keepdims=True), axis=0)
    cells, bulk = (1e6 * one / one.sum() for one in (pseudo_bulk, typical))
    return Agreement(cells, bulk, float(np.corrcoef(np.log1p(cells), np.log1p(bulk))[0, 1]))
