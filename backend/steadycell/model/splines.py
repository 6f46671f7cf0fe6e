"""The design of Eq. 1: natural cubic splines of the principal components."""

import numpy as np

N_PCS = 10
_KNOT_QUANTILES = (0, 1 / 3, 2 / 3, 1)


def natural_splines(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A basis, without the constant, of cubic splines that are linear past the outer knots."""

    def ramp(knot: float) -> np.ndarray:
        cubes = np.maximum(values - knot, 0) ** 3 - np.maximum(values - knots[-1], 0) ** 3
        return cubes / (knots[-1] - knot)

    return np.column_stack([values, *(ramp(knot) - ramp(knots[-2]) for knot in knots[:-2])])


def spline_design(scores: np.ndarray, fitted_rows: np.ndarray) -> np.ndarray:
    """Splines of the first ten scores and lines of any others, then the intercept.

    The columns are made uncorrelated with unit variance, so that one ridge penalty is a penalty on
    the variance of the fitted log mean. Cells outside `fitted_rows` are not extrapolated to.
    """
    bases = [np.empty((len(scores), 0))]
    for number, score in enumerate(scores.T.astype(np.float64)):
        quantiles = _KNOT_QUANTILES if number < N_PCS else (0, 1)
        knots = np.unique(np.quantile(score[fitted_rows], quantiles))
        if len(knots) > 1:
            span = knots[-1] - knots[0]
            bases.append(natural_splines(score.clip(knots[0], knots[-1]) / span, knots / span))
    basis = np.hstack(bases)
    basis -= basis[fitted_rows].mean(axis=0)
    fitted = basis[fitted_rows]
    variances, axes = np.linalg.eigh(fitted.T @ fitted / len(fitted))
    kept = variances > 1e-10
    whitened = basis @ (axes[:, kept] / np.sqrt(variances[kept]))
    return np.column_stack([whitened, np.ones(len(scores))])
