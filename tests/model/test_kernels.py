import numpy as np
import pytest
from scipy import special, stats

from steadycell.model import kernels

F32 = np.float32


def draw(mean, theta, n_cells, seed=0, shared=None, own_sd=1.0):
    random = np.random.default_rng(seed)
    rows, counts = np.empty((2, n_cells + 1), np.int32)
    totals = np.zeros(n_cells)
    written = kernels.draw_counts(
        np.full((1, n_cells), np.log(mean), F32),
        np.array([theta], float),
        np.zeros((0, n_cells), F32) if shared is None else shared[None].astype(F32),
        np.array([own_sd], F32),
        random.integers(2**32, size=1, dtype=np.uint32),
        random.integers(2**32, size=n_cells, dtype=np.uint32),
        rows,
        counts,
        np.zeros(1, np.int64),
        totals,
    )
    assert np.array_equal(np.flatnonzero(totals), rows[:written])
    assert np.array_equal(totals[rows[:written]], counts[:written])
    return totals


def negative_binomial(mean, theta):
    return stats.nbinom(theta, theta / (theta + mean))


@pytest.mark.parametrize(
    ("kernel", "exact", "points"),
    [
        (kernels._exp, np.exp, np.linspace(-30, 17, 200)),
        (kernels._log1p, np.log1p, np.geomspace(1e-12, 1e6, 200)),
        (kernels._upper_quantile, lambda tail: -special.ndtri(tail), np.geomspace(1e-10, 0.4, 200)),
        (kernels._upper_tail, lambda z: special.ndtr(-z), np.linspace(-6, 6, 200)),
    ],
)
def test_polynomials_match_the_exact_functions(kernel, exact, points):
    points = points.astype(F32)
    assert [kernel(x) for x in points] == pytest.approx(exact(points.astype(float)), rel=3e-5)


@pytest.mark.parametrize("theta", [0.05, 1.0, 20.0, 1e4])
@pytest.mark.parametrize("mean", [0.01, 0.7, 12.0, 300.0])
def test_draws_follow_the_distribution_far_into_both_tails(mean, theta):
    n_cells = 300_000
    counts, truth = draw(mean, theta, n_cells), negative_binomial(mean, theta)
    levels = [1e-4, 1e-3, 0.02, 0.2, 0.5, 0.8, 0.98, 0.999, 0.9999, 0.99997]
    for edge in np.unique(truth.ppf(levels)):
        above = int((counts > edge).sum())
        assert stats.binomtest(above, n_cells, truth.sf(edge)).pvalue > 1e-4


@pytest.mark.parametrize("mean", [0.2, 5.0, 80.0, 20_000.0])
def test_a_latent_normal_gives_its_quantile(mean):
    latent = np.linspace(-5.5, 5.5, 2001)
    counts = draw(mean, 3.0, len(latent), shared=latent, own_sd=0.0)
    exact = negative_binomial(mean, 3.0).isf(special.ndtr(-latent))
    # Float32 resolves the lower tail to 1e-7, so it is compared as a probability.
    middle = latent > -3.5
    assert counts[middle] == pytest.approx(exact[middle], abs=1, rel=1e-3)
    assert (counts[middle] != exact[middle]).mean() < 0.02 or mean > 1000
    assert negative_binomial(mean, 3.0).cdf(counts[~middle] - 1).max() < 3e-4


def test_normal_scores_are_standard_normal_under_the_right_margins():
    random = np.random.default_rng(0)
    means = np.exp(random.normal(0, 2, (1, 50_000))).astype(F32)
    counts = negative_binomial(means, 2.0).rvs(means.shape, random).astype(F32)
    jitter = random.random(means.shape, F32)
    scores = kernels.normal_scores(counts, means, np.array([2.0]), jitter)
    assert stats.kstest(scores[0], "norm").pvalue > 0.01
