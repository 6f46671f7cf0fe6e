import numpy as np
import pytest
from scipy import special, stats

from steadycell.context import Context
from steadycell.validation.comparators import Comparators


@pytest.fixture(scope="module")
def truth():
    """Counts from a ZINB-WaVE model with θ = 3, their means and their chances of a dropout."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(400, 2)) @ random.normal(0, 0.5, (2, 100))
    mean = np.exp(random.normal(2, 0.7, 100) + random.normal(0, 0.3, (400, 1)) + factors)
    dropout = special.expit(random.normal(-1.5, 0.7, 100) - 0.5 * factors)
    counts = random.negative_binomial(3, 3 / (3 + mean)) * (random.random(mean.shape) > dropout)
    return counts, mean, dropout


@pytest.fixture(scope="module")
def fitted(truth):
    return Comparators.fit(truth[0], Context())


def log_likelihood(counts, mean, dropout, theta):
    kept = (1 - dropout) * stats.nbinom.pmf(counts, theta, theta / (theta + mean))
    return np.log(kept + dropout * (counts == 0)).sum()


def test_zinb_wave_recovers_its_model_and_is_likelier_than_the_truth(truth, fitted):
    counts, true_mean, true_dropout = truth
    mean, odds = fitted.zinb.predictors()
    dropout = odds / (1 + odds)
    assert np.corrcoef(np.log(mean).ravel(), np.log(true_mean).ravel())[0, 1] > 0.98
    assert np.abs(dropout - true_dropout).mean() < 0.05
    assert fitted.zinb.theta == pytest.approx(3, rel=0.15)
    assert log_likelihood(counts, mean, dropout, fitted.zinb.theta) > log_likelihood(*truth, 3)


def test_zinb_wave_pseudo_bulks_are_distributed_as_sums_of_its_cells(fitted):
    random = np.random.default_rng(0)
    direct = np.array([fitted.pseudo_bulk("zinb_wave", random) for _ in range(100)])
    summed = np.array([fitted.cells("zinb_wave", 400, random).sum(axis=0) for _ in range(100)])
    np.testing.assert_allclose(direct.mean(axis=0), summed.mean(axis=0), rtol=0.05)
    assert np.median(direct.var(axis=0) / summed.var(axis=0)) == pytest.approx(1, abs=0.1)


def test_gaussian_noise_is_equations_21_and_22(truth, fitted):
    logs = np.log1p(truth[0])
    sd = logs.std(axis=0, ddof=1)
    random = np.random.default_rng(0)
    logs = logs[random.permutation(400)]
    offsets = random.normal(0, np.minimum(sd, np.percentile(sd, 95)))
    expected = np.maximum(np.round(np.exp(logs + offsets) - 1), 0)
    found = fitted.cells("gaussian_noise", 400, np.random.default_rng(0))
    assert np.mean(found == expected) > 0.999


def test_subsampling_has_the_variance_of_drawing_four_fifths_without_replacement(truth, fitted):
    counts, random = truth[0], np.random.default_rng(0)
    totals = np.array([fitted.pseudo_bulk("subsampling", random) for _ in range(500)])
    np.testing.assert_allclose(totals.mean(axis=0), counts.sum(axis=0), rtol=0.02)
    expected = 400**2 * (1 - 0.8) * counts.var(axis=0, ddof=1) / 320
    assert np.mean(totals.var(axis=0) / expected) == pytest.approx(1, abs=0.07)
