"""Step 3: from a draw of the bulk model to a factor on each gene's mean (Eq. 7 to 11)."""

import numpy as np
from scipy import special

from steadycell.model.bulk import BulkModel

# A point under the ten that are promised, since counting noise comes on top.
MAX_SHARE_GAIN = 0.09
_LOG_OMEGA_RANGE = (-12.0, 12.0)


def draw_log_omega(bulk: BulkModel, random: np.random.Generator) -> np.ndarray:
    """log ω = log(1 + (1 + c / y)(e^δ − 1)), with each δ truncated so that ω is positive."""
    n_genes = len(bulk.sd)
    own_sd = np.sqrt(np.maximum(1 - np.einsum("sg,sg->g", bulk.factors, bulk.factors), 0))
    normals = own_sd * random.standard_normal(n_genes)
    normals += random.standard_normal(len(bulk.factors)) @ bulk.factors
    sd = np.maximum(bulk.sd, 1e-12)
    if np.isfinite(bulk.freedom):
        sd = sd * np.sqrt(bulk.freedom / random.chisquare(bulk.freedom, n_genes))

    relative_pseudo_counts = bulk.pseudo_counts / bulk.levels
    room_below = np.log1p(1 / np.maximum(relative_pseudo_counts, 1e-300))
    deviations = -sd * special.ndtri(special.ndtr(-normals) * special.ndtr(room_below / sd))
    omega = 1 + (1 + relative_pseudo_counts) * np.expm1(deviations.clip(*_LOG_OMEGA_RANGE))
    return np.log(omega.clip(*np.exp(_LOG_OMEGA_RANGE)))


def balance(log_shifts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Shifts that keep the expected total of counts, and let no gene take over the sample."""
    shares = np.maximum(expected, 1e-12)
    shares /= shares.sum()
    wanted, ceilings = shares * np.exp(log_shifts), shares + MAX_SHARE_GAIN
    capped = np.zeros(len(shares), bool)
    while True:
        factor = (1 - ceilings[capped].sum()) / wanted[~capped].sum()
        over = ~capped & (wanted * factor > ceilings)
        if not over.any():
            return np.log(np.where(capped, ceilings, wanted * factor) / shares)
        capped |= over
