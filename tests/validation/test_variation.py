import numpy as np
import pytest
from scipy import stats

from steadycell.validation import variation


@pytest.fixture
def variances():
    random = np.random.default_rng(0)
    real = random.lognormal(-3, 0.8, 400)
    return 0.6 * real * random.lognormal(0, 0.5, 400), real


def test_concordance_is_one_less_the_relative_distance_from_the_diagonal(variances):
    u, w = variances
    unpaired = np.mean((u[:, None] - w) ** 2)
    assert variation.concordance(u, w) == pytest.approx(1 - np.mean((u - w) ** 2) / unpaired)


def test_variances_are_compared_on_the_log_scale_without_constant_genes():
    real, own = np.array([1, 10, 100, 0.0, 5]), np.array([10, 100, 1000, 3, 0.0])
    found = variation.compare_variances(own, real)
    assert found["median_variance_ratio"] == 10
    assert found["variance_concordance"] == pytest.approx((4 / 3) / (4 / 3 + 1))
    assert found["variance_rank_correlation"] == pytest.approx(0.7)


def test_theta_and_its_interval_match_scipys_bootstrap(variances):
    def ratio(own, real, axis=-1):
        return own.sum(axis) / real.sum(axis)

    own, real = variances
    theta, *interval = variation.total_ratios(own[None], real)[0]
    expected = stats.bootstrap(variances, ratio, paired=True, method="percentile", rng=1)
    assert theta == pytest.approx(ratio(own, real))
    np.testing.assert_allclose(interval, expected.confidence_interval, rtol=0.01)


def test_the_panel_drops_the_top_tenth_of_every_group():
    rising = np.arange(20.0)
    assert list(np.flatnonzero(~variation.common_panel([rising, rising[::-1]]))) == [0, 1, 18, 19]


def test_the_matching_scale_inverts_noise_plus_a_square():
    scales = np.array([0, 0.5, 1, 2])
    assert variation.matching_scale(scales, 0.2 + 0.5 * scales**2) == pytest.approx(1.6**0.5)


def test_the_margin_over_donors_is_the_jackknife_and_covers_the_truth():
    random = np.random.default_rng(0)
    loadings = random.normal(size=(3, 50))
    cohorts = random.normal(size=(400, 10, 3)) @ loadings + random.normal(0, 2, (400, 10, 50))
    logs = [np.log(np.delete(cohorts[0], i, 0).var(axis=0, ddof=1).sum()) for i in range(10)]
    by_hand = np.exp(stats.t.ppf(0.975, 9) * np.sqrt(9 * np.var(logs)))
    assert variation.donor_margin(cohorts[0]) == pytest.approx(by_hand)

    errors = np.log(cohorts.var(axis=1, ddof=1).sum(axis=1) / ((loadings**2).sum() + 4 * 50))
    margins = np.log([variation.donor_margin(cohort) for cohort in cohorts])
    assert 0.9 <= np.mean(np.abs(errors) <= margins) <= 0.98
