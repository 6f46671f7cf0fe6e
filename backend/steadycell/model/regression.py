"""Negative-binomial regression of many genes on one design (Eq. 1), by batched Newton steps."""

from collections.abc import Iterator

import numba
import numpy as np
from scipy import sparse

from steadycell.context import Context
from steadycell.model.dispersion import improve_theta, moment_theta
from steadycell.records import record

_BLOCK_VALUES = 2**21
_MAX_LOG_MEAN = 25.0
_MOMENT_ITERATIONS = 2
_MAX_HALVINGS = 12


@record
class Regression:
    """`coefficients` is genes × columns. A gene that is not `converged` has only an intercept."""

    coefficients: np.ndarray
    theta: np.ndarray
    converged: np.ndarray


def regress(
    counts: sparse.csc_array,
    design: np.ndarray,
    offset: np.ndarray,
    context: Context,
    *,
    ridge: float,
    tolerance: float = 0.1,
    max_iterations: int = 40,
) -> Regression:
    """Fit each gene, in the precision of `design`, whose last column is the intercept.

    A gene stops once a step would gain less than `tolerance` in log-likelihood.
    """
    solver = _Solver(design, offset.astype(design.dtype), ridge, tolerance, max_iterations)
    fits = []
    for _, block in dense_blocks(counts, np.arange(counts.shape[1]), design.dtype):
        context.checkpoint()
        fits.append(solver.fit(block))
    return Regression(*(np.concatenate(parts) for parts in zip(*fits, strict=True)))


def dense_blocks(
    counts: sparse.csc_array, columns: np.ndarray, dtype: np.dtype
) -> Iterator[tuple[slice, np.ndarray]]:
    """Some of `columns` at a time, as genes × cells arrays of a few megabytes.

    Selecting all the columns at once would hold the counts twice.
    """
    size = max(_BLOCK_VALUES // counts.shape[0], 32)
    for first in range(0, len(columns), size):
        part = slice(first, first + size)
        yield part, counts[:, columns[part]].astype(dtype).T.toarray()


def exponentiate(log_means: np.ndarray) -> np.ndarray:
    """Means, in place. The floor keeps out subnormal numbers, which slow arithmetic tenfold."""
    return np.exp(log_means.clip(-40, _MAX_LOG_MEAN, out=log_means), out=log_means)


class _Solver:
    def __init__(
        self,
        design: np.ndarray,
        offset: np.ndarray,
        ridge: float,
        tolerance: float,
        max_iterations: int,
    ) -> None:
        self.design, self.offset = design, offset
        self.tolerance, self.max_iterations = tolerance, max_iterations
        self.penalty = np.append(np.full(design.shape[1] - 1, ridge), 0.0)
        # With the products of each pair of columns, all genes' Hessians are one matrix product.
        rows, columns = np.tril_indices(design.shape[1])
        self.products = design[:, rows] * design[:, columns]

    def fit(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        flat = np.zeros((len(counts), self.design.shape[1]))
        flat[:, -1] = np.log(np.maximum(counts.sum(axis=1), 1e-3) / np.exp(self.offset).sum())
        coefficients, means = flat.copy(), self._means(flat)
        flat_theta = moment_theta(counts, means)
        theta = flat_theta.copy()
        active = np.arange(len(counts))
        for iteration in range(self.max_iterations):
            coefficients[active], means, gain = self._step(
                counts, means, coefficients[active], theta[active]
            )
            if iteration < _MOMENT_ITERATIONS:
                theta = moment_theta(counts, means)
                continue
            theta[active], theta_gain = improve_theta(counts, means, theta[active])
            moving = ~(gain + theta_gain < self.tolerance)
            active, counts, means = active[moving], counts[moving], means[moving]
            if not len(active):
                break
        coefficients[active], theta[active] = flat[active], flat_theta[active]
        return coefficients, theta, ~np.isin(np.arange(len(flat)), active)

    def _means(self, coefficients: np.ndarray) -> np.ndarray:
        log_means = coefficients.astype(self.design.dtype) @ self.design.T
        log_means += self.offset
        return exponentiate(log_means)

    def _step(
        self, counts: np.ndarray, means: np.ndarray, start: np.ndarray, theta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A Newton step, halved for each gene until its penalised likelihood does not fall."""
        theta = theta.astype(means.dtype)
        weights, residuals = _weights_and_residuals(counts, means, theta)
        gradient = residuals @ self.design - self.penalty * start
        step = _solve(weights @ self.products, self.penalty, gradient)
        expected_gain = (gradient * step).sum(axis=1) / 2

        new_means = self._means(start + step)
        # A step that promises next to nothing cannot do harm, and rounding would hide its gain.
        doubtful = np.flatnonzero(expected_gain > self.tolerance)
        for _ in range(_MAX_HALVINGS):
            old, new = start[doubtful], start[doubtful] + step[doubtful]
            gain = _likelihood_gain(
                counts[doubtful], means[doubtful], new_means[doubtful], theta[doubtful, None]
            )
            gain -= (new**2 - old**2) @ self.penalty / 2
            doubtful = doubtful[~(gain > -self.tolerance)]
            if not len(doubtful):
                break
            step[doubtful] /= 2
            new_means[doubtful] = self._means(start[doubtful] + step[doubtful])
        return start + step, new_means, expected_gain


def _likelihood_gain(
    counts: np.ndarray, old: np.ndarray, new: np.ndarray, theta: np.ndarray
) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        total_change = np.log1p((new - old) / (theta + old))
        return (counts * np.log(new / old) - (counts + theta) * total_change).sum(axis=1)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _weights_and_residuals(
    counts: np.ndarray, means: np.ndarray, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's second and first derivative of the log-likelihood in the log mean."""
    weights, residuals = np.empty_like(means), np.empty_like(means)
    for gene in range(len(means)):
        own = theta[gene]
        for cell in range(means.shape[1]):
            count, mean = counts[gene, cell], means[gene, cell]
            damping = own / (own + mean)
            residuals[gene, cell] = (count - mean) * damping
            weights[gene, cell] = mean / (own + mean) * (own + count) * damping
    return weights, residuals


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(packed: np.ndarray, penalty: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Cholesky solves from packed lower triangles; LAPACK's overhead rules at this size."""
    size = len(penalty)
    steps = gradient.copy()
    lower = np.zeros((size, size))
    for gene in range(len(steps)):
        step, entry = steps[gene], 0
        for row in range(size):
            for column in range(row + 1):
                value = np.float64(packed[gene, entry])
                entry += 1
                for inner in range(column):
                    value -= lower[row, inner] * lower[column, inner]
                if column < row:
                    lower[row, column] = value / lower[column, column]
                else:
                    lower[row, row] = np.sqrt(max(value, 0.0) + penalty[row] + 1e-12)
            for inner in range(row):
                step[row] -= lower[row, inner] * step[inner]
            step[row] /= lower[row, row]
        for row in range(size - 1, -1, -1):
            step[row] /= lower[row, row]
            for inner in range(row):
                step[inner] -= lower[row, inner] * step[row]
    return steps
