import numpy as np
import pytest
from scipy import sparse, stats

from steadycell.differential.p_values import log_benjamini_hochberg
from steadycell.differential.replication import replication_probability, scores, specific_spread
from steadycell.differential.sides import Sides
from steadycell.differential.verdicts import Outcomes, Thresholds
from steadycell.sample import Sample

N_GENES = 6000


def log_p(z):
    return np.log(2) + stats.norm.logsf(np.abs(z))


def forecast(real, noise_sd, specific_sd=0.0, n_samples=100, thresholds=None):
    """For a test whose score is the log2 fold change over a standard error of 1."""
    synthetic = real[:, None] + noise_sd * np.random.default_rng(1).normal(
        size=(len(real), n_samples)
    )
    adjusted = log_benjamini_hochberg(log_p(real))
    outcomes = Outcomes(log_p(real), adjusted, real, adjusted, log_p(synthetic), synthetic)
    spread, detected = np.full(len(real), specific_sd), np.zeros(len(real))
    chances = replication_probability(
        outcomes, synthetic, spread, detected, thresholds or Thresholds()
    )
    return chances, adjusted < np.log(0.05)


def test_scores_invert_two_sided_p_values():
    z = np.array([-80.0, -2.0, 0.3, 5.0, 300.0])
    assert scores(log_p(z), z) == pytest.approx(z)


@pytest.mark.parametrize(("noise_sd", "specific_sd"), [(1, 0), (2.5, 0), (1, 1.5)])
def test_the_chance_is_calibrated_when_the_truth_is_known(noise_sd, specific_sd):
    random = np.random.default_rng(0)
    effects = random.standard_t(4, N_GENES) * 4 * (random.random(N_GENES) < 0.25)
    donors = effects + np.hypot(noise_sd, specific_sd) * random.normal(size=(41, N_GENES))
    real, others = donors[0], donors[1:]
    again = (log_benjamini_hochberg(log_p(others)) < np.log(0.05)) & (others * real > 0)
    chances, significant = forecast(real, noise_sd, specific_sd)
    chances, observed = chances[significant], again.mean(axis=0)[significant]
    assert chances.mean() == pytest.approx(observed.mean(), abs=0.03)
    for third in np.array_split(np.argsort(chances), 3):
        assert chances[third].mean() == pytest.approx(observed[third].mean(), abs=0.05)


def test_lucky_genes_among_nulls_are_not_expected_to_replicate():
    real = np.random.default_rng(0).normal(size=N_GENES)
    assert forecast(real, 1.0)[0].sum() < 1, "genes expected to replicate, of 6,000"


def test_a_fold_change_threshold_lowers_the_chance():
    real = np.linspace(-12, 12, 400)
    plain = forecast(real, 1.0)[0]
    strict = forecast(real, 1.0, thresholds=Thresholds(min_fold_change=8))[0]
    at_the_threshold = np.abs(np.abs(real) - 8) < 0.2
    assert plain[at_the_threshold].min() > 0.99
    assert strict[at_the_threshold].mean() == pytest.approx(0.47, abs=0.08)


def test_one_synthetic_sample_gives_probabilities():
    chances = forecast(np.linspace(-9, 9, 50), 1.0, 0.5, n_samples=1)[0]
    assert ((chances >= 0) & (chances <= 1)).all()


@pytest.mark.parametrize("correlation", [1.0, 0.8, 0.3])
def test_one_sided_shifts_grow_as_the_two_profiles_differ(correlation):
    random = np.random.default_rng(0)
    logs = random.multivariate_normal([0.5, 0.5], [[1, correlation], [correlation, 1]], 3000).T
    counts = random.poisson(np.repeat(np.exp(logs), 40, axis=0))
    sample = Sample(sparse.csc_array(counts, dtype=np.int32), counts.sum(axis=1) + 0.0)
    sides = Sides(np.repeat(np.uint8([0, 1]), 40), 1)
    spread = specific_spread([sample], sides, np.full(3000, np.log(2)))
    assert spread[0, 0] ** 2 / 2 == pytest.approx(1 - correlation, abs=0.05)
