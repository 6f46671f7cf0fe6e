import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import pdist

from steadycell.sample import Sample
from steadycell.validation.statistics import correlations, ks_statistics, ks_tests, six_statistics


def test_the_six_statistics_match_a_dense_calculation():
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(size=(3, 60))[np.arange(90) % 3]).astype(np.int32)
    totals = counts.sum(axis=1) + 25.0
    logs = np.log1p(1e4 * counts / totals[:, None])
    left, singular, _ = np.linalg.svd(stats.zscore(logs, ddof=1), full_matrices=False)
    expected = {
        "gene_mean": logs.mean(axis=0),
        "gene_variance": logs.var(axis=0, ddof=1),
        "library_size": np.log10(totals),
        "detection": (counts > 0).mean(axis=1),
        "cell_distance": pdist((left * singular)[:, :20]),
        "cell_correlation": 1 - pdist(logs, "correlation"),
    }
    found = six_statistics(Sample(sparse.csc_array(counts), totals))
    assert list(found) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-4, err_msg=name)


def test_correlations_are_pearsons_and_zero_with_a_constant():
    values = np.random.default_rng(0).normal(size=(12, 5))
    np.testing.assert_allclose(correlations(values), np.corrcoef(values.T))
    values[:, 2] = 7
    assert not correlations(values)[2].any()


tied_values = st.lists(st.integers(0, 6), min_size=1, max_size=25).map(np.array)


@given(tied_values, tied_values)
def test_the_ks_statistic_is_the_largest_gap_with_ties_too(a, b):
    gap = max(abs(np.mean(a <= value) - np.mean(b <= value)) for value in range(7))
    assert ks_statistics(a, b) == pytest.approx(gap)


def test_ks_tests_are_scipys():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(14, 60)), random.normal(np.linspace(0, 2, 60), size=(30, 60))
    expected = stats.ks_2samp(a, b)
    np.testing.assert_allclose(ks_tests(a, b), [expected.statistic, expected.pvalue])
