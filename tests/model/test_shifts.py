from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steadycell.model.shifts import balance, draw_log_omega
from tests.model.bulks import fit_one_group, simulated_bulk


def draws(model, n):
    return np.array([draw_log_omega(model, np.random.default_rng(seed)) for seed in range(n)])


def test_deviations_are_normal_and_truncated_where_omega_would_be_negative():
    model = fit_one_group(simulated_bulk(12, n_genes=20)[0])
    ones = np.ones(20)
    model = replace(model, sd=0.8 * ones, pseudo_counts=10 * ones, levels=10 * ones)
    deviations = np.log1p(np.expm1(draws(model, 500)) / 2).ravel()
    truth = stats.truncnorm(np.log(0.5) / 0.8, np.inf, scale=0.8)
    assert stats.kstest(deviations, truth.cdf).pvalue > 0.01


def test_shifts_carry_the_correlation_of_a_large_bulk():
    values = simulated_bulk(80, n_genes=100)[0]
    values[:, :25] *= np.exp(np.random.default_rng(1).normal(0, 0.6, (80, 1)))
    model = fit_one_group(values)
    model = replace(model, pseudo_counts=np.zeros(100))
    expected = (model.factors.T @ model.factors)[np.triu_indices(100, 1)]
    drawn = np.corrcoef(draws(model, 3000).T)[np.triu_indices(100, 1)]
    assert expected.max() > 0.3
    assert np.abs(drawn - expected).max() < 0.09


def test_a_small_bulk_gives_heavy_tails():
    model = fit_one_group(simulated_bulk(3, n_genes=200)[0])
    model = replace(model, pseudo_counts=np.zeros(200), freedom=5.0)
    assert stats.kstest((draws(model, 50) / model.sd).ravel(), stats.t(5).cdf).pvalue > 0.01


@given(seed=st.integers(0, 2**32 - 1), spread=st.floats(0, 12), n_genes=st.integers(10, 300))
def test_balancing_keeps_the_total_and_lets_no_gene_take_over(seed, spread, n_genes):
    random = np.random.default_rng(seed)
    expected = np.exp(random.normal(0, 2, n_genes))
    shifted = expected * np.exp(balance(random.normal(0, spread, n_genes), expected))
    assert shifted.sum() == pytest.approx(expected.sum())
    assert ((shifted - expected) / expected.sum()).max() < 0.1
