"""The ZINB-WaVE model (Risso et al. 2018) with two factors, one of the paper's comparators.

    log μ = b + c + W α        logit π = b₀ + c₀ + W α₀

with an intercept for each gene (b) and cell (c), one dispersion, and ridge penalties.
"""

import numpy as np
from scipy import optimize, special
from scipy.sparse.linalg import svds

from steadycell.context import Context
from steadycell.records import record
from steadycell.validation.pseudo_bulk import Totals

_ROUNDS = 30
_ROUNDS_PER_THETA = 5
_THETA_VALUES = 200_000
_INTERCEPT_RIDGE = 1e-3


@record
class ZinbWave:
    """`cells` has the columns c, c₀, W; `genes` has b, α, b₀, α₀."""

    cells: np.ndarray
    genes: np.ndarray
    theta: float

    def predictors(self, rows: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """μ, and the odds of a dropout, as cells × genes."""
        cells = self.cells[rows]
        design = _with_intercept(cells[:, 2:])
        log_mean = design @ self.genes[:, :3].T + cells[:, :1]
        log_odds = design @ self.genes[:, 3:].T + cells[:, 1:2]
        return np.exp(log_mean.clip(-30, 20)), np.exp(log_odds.clip(-30, 30))

    def draw(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        mean, odds = self.predictors(rows)
        counts = random.poisson(random.gamma(self.theta, mean / self.theta))
        return counts * (random.random(mean.shape) < 1 / (1 + odds))

    def totals(self) -> Totals:
        mean, odds = (part.astype(np.float64) for part in self.predictors())
        kept = mean / (1 + odds)
        excess = kept * mean * (1 / self.theta + odds / (1 + odds))
        return Totals(kept.sum(axis=0), excess.sum(axis=0))


def fit_zinb_wave(counts: np.ndarray, context: Context) -> ZinbWave:
    """Fit cells × genes (float32) by EM, with Newton steps for the genes and the cells in turn."""
    n_cells, n_genes = counts.shape
    model = _first_guess(counts)
    gene_ridge = np.tile([_INTERCEPT_RIDGE, 1, 1], 2)
    cell_ridge = np.array([_INTERCEPT_RIDGE] * 2 + [n_genes / n_cells] * 2)
    for step in range(_ROUNDS):
        context.checkpoint()
        design = _with_intercept(model.cells[:, 2:])
        designs = [np.hstack([design, 0 * design]), np.hstack([0 * design, design])]
        slopes = [(score.T, weight.T) for score, weight in _slopes(model, counts)]
        genes = _newton_step(model.genes, slopes, designs, gene_ridge)
        model = ZinbWave(model.cells, genes, model.theta)

        intercepts = np.eye(2, dtype=np.float32)[:, None].repeat(n_genes, axis=1)
        designs = [
            np.hstack([intercepts[0], genes[:, 1:3]]),
            np.hstack([intercepts[1], genes[:, 4:]]),
        ]
        cells = _newton_step(model.cells, _slopes(model, counts), designs, cell_ridge)
        model = ZinbWave(cells, genes, model.theta)
        if (step + 1) % _ROUNDS_PER_THETA == 0:
            model = ZinbWave(cells, genes, _best_theta(model, counts))
    return model


def _with_intercept(columns: np.ndarray) -> np.ndarray:
    return np.hstack([np.ones((len(columns), 1), np.float32), columns])


def _first_guess(counts: np.ndarray) -> ZinbWave:
    depths, means = counts.sum(axis=1) + 1, counts.mean(axis=0) + 1e-3
    depths /= depths.mean()
    logs = np.log1p(counts / depths[:, None])
    factors = svds(logs - logs.mean(axis=0), 2, rng=np.random.default_rng(0))[0]
    cells = np.column_stack([np.log(depths), 0 * depths, factors * np.sqrt(len(counts))])
    genes = np.zeros((len(means), 6), np.float32)
    genes[:, 0], genes[:, 3] = np.log(means), -3
    return ZinbWave(cells.astype(np.float32), genes, 2.0)


def _slopes(model: ZinbWave, counts: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The score and curvature of each count, for log μ and for logit π."""
    mean, odds = model.predictors()
    success = model.theta / (model.theta + mean)
    dropped = (counts == 0) * odds / (odds + np.exp(model.theta * np.log(success)))
    weight = (1 - dropped) * success
    dropout = odds / (1 + odds)
    return [
        (weight * (counts - mean), weight * mean * (counts + model.theta) / (model.theta + mean)),
        (dropped - dropout, dropout * (1 - dropout)),
    ]


def _newton_step(
    values: np.ndarray,
    slopes: list[tuple[np.ndarray, np.ndarray]],
    designs: list[np.ndarray],
    ridge: np.ndarray,
) -> np.ndarray:
    """One step, of length at most 1, for each row of `values`."""
    n_rows, size = values.shape
    gradient, hessian = -ridge * values, np.tile(np.diag(ridge), (n_rows, 1, 1))
    for (score, weight), design in zip(slopes, designs, strict=True):
        products = (design[:, :, None] * design[:, None]).reshape(-1, size * size)
        gradient += score @ design
        hessian += (weight @ products).reshape(n_rows, size, size)
    step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
    step /= np.maximum(np.linalg.norm(step, axis=1, keepdims=True), 1)
    return (values + step).astype(np.float32)


def _best_theta(model: ZinbWave, counts: np.ndarray) -> float:
    rows = slice(None, None, counts.size // _THETA_VALUES + 1)
    y, mean, odds = (part.astype(np.float64) for part in (counts[rows], *model.predictors(rows)))
    zero = y == 0
    positive, log_odds = y[~zero], np.log(odds[zero])

    def loss(log_theta: float) -> float:
        theta = np.exp(log_theta)
        log_success = -np.log1p(mean / theta)
        at_zero = np.logaddexp(log_odds, theta * log_success[zero])
        above = (theta + positive) * log_success[~zero] - positive * log_theta
        return -at_zero.sum() - (above - special.betaln(theta, positive)).sum()

    best = optimize.minimize_scalar(loss, bounds=(-4, 9), options={"xatol": 0.01})
    return float(np.exp(best.x))
