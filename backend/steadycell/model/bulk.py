"""Step 2: how genes vary between bulk samples (Eq. 2 to 4)."""

import numpy as np
from scipy import ndimage

from steadycell.errors import InputError
from steadycell.model.normality import anderson_darling, shapiro_wilk
from steadycell.model.on_off import seen_on_off
from steadycell.model.shrinkage import moderate_variances, shrink_covariance
from steadycell.records import record
from steadycell.references.groups import BulkGroups

PSEUDO_COUNTS = np.geomspace(0.1, 200, 12)
SMALL_COHORT = 8
CORRELATED_COHORT = 30
_SMALL_COHORT_PSEUDO_COUNT = 1.0
_LARGEST_SHAPIRO_COHORT = 200
_MIN_CPM = 1.0
_MIN_OWN_GENES = 5
_NEIGHBOURS = 101
# So many values fit the processor's cache.
_CACHED_VALUES = 2**15


@record
class BulkModel:
    """The distribution of δ, each modelled gene's deviation in log(CPM + `pseudo_counts`).

    `levels` is the CPM that a deviation is applied to. `factors` (samples × genes, with no rows
    in a cohort too small for correlations) is the shared part of the standardised deviations.
    `freedom` is finite where each draw takes its variances from their posterior.
    `logs` is the bulk itself on that scale, less its groups' differences, and 0 for a gene that
    is `borrowed`. `cpm_per_count` turns the cells' total counts into CPM over the shared genes.
    """

    sd: np.ndarray
    factors: np.ndarray
    freedom: float
    pseudo_counts: np.ndarray
    levels: np.ndarray
    borrowed: np.ndarray
    on_off: np.ndarray
    logs: np.ndarray
    cpm_per_count: float

    @property
    def fold_sd(self) -> np.ndarray:
        """The standard deviation of log ω, to first order."""
        return self.sd * (1 + self.pseudo_counts / self.levels)

    def own_sd(self) -> np.ndarray:
        """The part of `fold_sd` that is left by the components that many genes share.

        Those are the ones above the Marchenko-Pastur edge; most reflect a sample's mix of cells.
        """
        unit = self.logs[:, ~self.borrowed].astype(np.float64)
        unit -= unit.mean(axis=0)
        unit /= np.maximum(np.linalg.norm(unit, axis=0), 1e-12)
        eigenvalues, axes = np.linalg.eigh(unit @ unit.T)
        edge = (1 + np.sqrt(unit.shape[1] / (len(unit) - 1))) ** 2
        left = 1 - np.square(axes[:, eigenvalues > edge].T @ unit).sum(axis=0)
        shares = np.full(len(self.sd), left.mean())
        shares[~self.borrowed] = left
        return self.fold_sd * np.sqrt(shares.clip(0))


def fit_bulk(
    values: np.ndarray, groups: BulkGroups, pseudo_bulk: np.ndarray, genes: np.ndarray
) -> BulkModel:
    """Fit `genes`, positions among the cells' genes.

    `values` is samples × the cells' genes, NaN where the bulk lacks one, and `pseudo_bulk` the
    cells' total of each gene.
    """
    values, codes = values[groups.samples], np.asarray(groups.codes)
    shared = ~np.isnan(values).any(axis=0)
    cpm = np.nan_to_num(values[:, genes]) / size_factors(values[:, shared])[:, None]
    closest = cpm[codes == groups.closest]
    own = (closest.mean(axis=0) >= _MIN_CPM) & ((closest > 0).mean(axis=0) > 0.5)
    if own.sum() < _MIN_OWN_GENES:
        raise InputError(
            f"Only {own.sum()} of the cells' genes are expressed in the bulk, too few to learn "
            "from. Use a bulk of the same tissue and species."
        )

    freedom = len(codes) - len(np.unique(codes))
    pseudo_counts = np.zeros(len(genes))
    pseudo_counts[own] = _choose_pseudo_counts(cpm[:, own], codes, freedom)
    logs = np.log(cpm[:, own] + pseudo_counts[own])
    centres = logs[codes == groups.closest].mean(axis=0)
    residuals = _centre(logs, codes)
    variances, own_factors, posterior_freedom = _fit_spread(
        residuals, freedom, centres, pseudo_counts[own]
    )
    kept_logs = np.zeros(cpm.shape, np.float32)
    kept_logs[:, own] = residuals + centres
    sd, factors = np.zeros(len(genes)), np.zeros((len(own_factors), len(genes)))
    sd[own], factors[:, own] = np.sqrt(variances), own_factors

    cpm_per_count = 1e6 / max(pseudo_bulk[shared].sum(), 1)
    levels = np.maximum(pseudo_bulk[genes], 1) * cpm_per_count
    cell_levels = levels.copy()
    levels[own] = np.maximum(levels[own], np.exp(centres) - pseudo_counts[own])
    sd[~own] = _borrow(sd * (1 + pseudo_counts / levels), own, cell_levels)
    return BulkModel(
        sd=sd,
        factors=factors,
        freedom=posterior_freedom,
        pseudo_counts=pseudo_counts,
        levels=levels,
        borrowed=~own,
        on_off=seen_on_off(closest),
        logs=kept_logs,
        cpm_per_count=cpm_per_count,
    )


def size_factors(values: np.ndarray) -> np.ndarray:
    """Median-of-ratios factors, scaled so that the typical sample sums to a million."""
    logs = np.log(np.where(values > 0, values, np.nan))
    detected = (values > 0).sum(axis=0)
    logs = logs[:, detected >= np.quantile(detected[detected > 0], 0.75, method="lower")]
    factors = np.exp(np.nanmedian(logs - np.nanmean(logs, axis=0), axis=1))
    return factors * np.median(values.sum(axis=1) / factors) / 1e6


def _centre(logs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    residuals = logs.copy()
    for code in np.unique(codes):
        residuals[codes == code] -= logs[codes == code].mean(axis=0)
    return residuals


def _choose_pseudo_counts(cpm: np.ndarray, codes: np.ndarray, freedom: int) -> np.ndarray:
    if freedom + 1 < SMALL_COHORT:
        return np.full(cpm.shape[1], _SMALL_COHORT_PSEUDO_COUNT)

    def misfit(block: np.ndarray, pseudo_count: float) -> np.ndarray:
        residuals = _centre(np.log(block + pseudo_count), codes)
        if len(cpm) > _LARGEST_SHAPIRO_COHORT:
            return anderson_darling(residuals)
        return -shapiro_wilk(residuals)

    best = [
        np.argmin([misfit(block, value) for value in PSEUDO_COUNTS], axis=0)
        for block in np.array_split(cpm, 1 + cpm.size // _CACHED_VALUES, axis=1)
    ]
    return PSEUDO_COUNTS[np.concatenate(best)]


def _fit_spread(
    residuals: np.ndarray, freedom: int, centres: np.ndarray, pseudo_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    if len(residuals) >= CORRELATED_COHORT:
        # A large pseudo-count makes a variance small, so they are compared as fold changes.
        to_folds = 1 / (1 - pseudo_counts * np.exp(-centres))
        shrunk = shrink_covariance(residuals * to_folds, freedom)
        return shrunk.variances / to_folds**2, shrunk.factors, np.inf
    variances, posterior_freedom = (residuals**2).sum(axis=0) / freedom, np.inf
    if freedom + 1 < SMALL_COHORT:
        variances, posterior_freedom = moderate_variances(variances, freedom, centres)
    return variances, residuals[:0], posterior_freedom


def _borrow(fold_sd: np.ndarray, own: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each gene without its own, the median spread of genes at a like level in the cells."""
    lenders = np.flatnonzero(own)[np.argsort(levels[own], kind="stable")]
    typical = ndimage.median_filter(fold_sd[lenders], min(_NEIGHBOURS, len(lenders)))
    return typical[np.searchsorted(levels[lenders], levels[~own]).clip(max=len(lenders) - 1)]
