import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats

from steadycell.differential import blocks
from steadycell.differential.compare import TESTS, compare
from steadycell.differential.p_values import (
    log_benjamini_hochberg,
    log_chi_square_1,
    log_chi_square_3,
    log_student,
)
from steadycell.differential.sides import Sides
from steadycell.sample import Sample


def sample_of(counts, totals):
    return Sample(sparse.csc_array(np.asarray(counts, np.int32)), np.asarray(totals, float))


def two_sides(n_a, n_b):
    return Sides(np.repeat(np.uint8([0, 1]), [n_a, n_b]), 1)


def log_p_of(counts, totals, sides, test):
    return compare(sample_of(counts, totals), sides, [test]).log_p[0, 0]


def random_counts(rng, n_cells, n_genes, theta=1.0, depth_spread=0.5, log_means=(-3, 3)):
    totals = np.round(5000 * rng.lognormal(0, depth_spread, n_cells)) + 1
    means = totals[:, None] / 5000 * np.exp(rng.uniform(*log_means, n_genes))
    return rng.poisson(means * rng.gamma(theta, 1 / theta, means.shape)), totals


@pytest.fixture(scope="module", params=["", "synthetic_"], ids=["real", "edge cases"])
def oracle(request, shared):
    def read(name):
        return pd.read_csv(next((shared / "oracles/de").glob(f"{request.param}{name}.csv*")))

    counts, cells = read("counts").set_index("gene"), read("cells")
    sides = Sides((cells["group"].to_numpy() - 1).astype(np.uint8), 1)
    evidence = compare(sample_of(counts.T, cells["total_counts"]), sides, list(TESTS))
    log_p = pd.DataFrame(evidence.log_p[0].T, counts.index, list(TESTS))
    seurat = read("findmarkers").set_index(["test", "gene"]).sort_index()
    return evidence, log_p, seurat, read("glm_offset").set_index("gene").loc[counts.index]


def test_fold_changes_and_detection_match_seurat(oracle):
    evidence, log_p, seurat, _ = oracle
    expected = seurat.loc["wilcox"].loc[log_p.index]
    np.testing.assert_allclose(evidence.log2_fold_change[0], expected["avg_log2FC"], atol=1e-10)
    np.testing.assert_allclose(evidence.detected[:, 0].T, expected[["pct.1", "pct.2"]], atol=5.1e-4)


@pytest.mark.parametrize("test", ["wilcox", "t", "bimod", "LR"])
def test_p_values_match_seurat(oracle, test):
    _, log_p, seurat, _ = oracle
    expected = seurat.loc[test, "p_val"].dropna()
    ours = log_p.loc[expected.index, test.lower()]
    assert len(expected) > 0.7 * len(log_p)
    if test == "LR":
        np.testing.assert_allclose(ours, np.log(expected), rtol=0, atol=1e-4)
    else:
        np.testing.assert_allclose(np.exp(ours), expected, rtol=1e-8, atol=1e-300)


@pytest.mark.parametrize(
    ("test", "column", "tolerance"),
    [("poisson", "pois_lr", 1e-6), ("negbinom", "profile_lr", 1e-3)],
)
def test_count_tests_match_r(oracle, test, column, tolerance):
    _, log_p, _, glm = oracle
    statistic = special.ndtri_exp(log_p[test] - np.log(2)) ** 2
    np.testing.assert_allclose(statistic, glm[column].fillna(0), rtol=0, atol=tolerance)


def test_genes_on_which_r_stops_get_a_sensible_answer():
    genes = np.repeat([[0, 2, 3, 2], [0, 2, 1, 0]], [60, 50], axis=0)
    log_p = compare(sample_of(genes, [2000] * 110), two_sides(60, 50), list(TESTS)).log_p[0]
    assert np.isfinite(log_p).all()
    assert (np.exp(log_p[:, :2]) > 0.999).all()
    assert (np.exp(log_p[:, 2:]) < 1e-9).all()


def test_bimod_is_not_fooled_by_two_cells_that_happen_to_be_alike():
    counts = np.zeros((200, 1))
    counts[[0, 1, 100, 101], 0] = 1, 1, 1, 2
    assert np.exp(log_p_of(counts, [2000] * 200, two_sides(100, 100), "bimod")[0]) > 0.05


@given(st.integers(0, 10**6), st.integers(5, 60), st.integers(5, 60), st.booleans())
def test_wilcoxon_and_welch_match_scipy(seed, n_a, n_b, tied_totals):
    counts, totals = random_counts(np.random.default_rng(seed), n_a + n_b, 12, log_means=(0, 3))
    if tied_totals:
        totals = np.ceil(totals / 3000) * 3000
    x = np.log1p(counts / totals[:, None] * 1e4)
    p = np.exp(compare(sample_of(counts, totals), two_sides(n_a, n_b), ["wilcox", "t"]).log_p[0])
    ranks = stats.mannwhitneyu(x[:n_a], x[n_a:], method="asymptotic")
    np.testing.assert_allclose(p[0], ranks.pvalue, rtol=1e-10)
    np.testing.assert_allclose(
        p[1], stats.ttest_ind(x[:n_a], x[n_a:], equal_var=False).pvalue, rtol=1e-7
    )


def maximum(log_likelihood, start):
    options = {"xatol": 1e-6, "fatol": 1e-9, "maxiter": 3000}
    fit = optimize.minimize(
        lambda v: -log_likelihood(v), start, method="Nelder-Mead", options=options
    )
    return -fit.fun


def test_regressions_match_a_general_optimiser_on_deep_uneven_libraries():
    rng = np.random.default_rng(1)
    counts, totals = random_counts(rng, 90, 5, theta=2, depth_spread=2, log_means=(0, 7))
    counts[:, 0] *= 50
    counts[:30] *= 2
    in_a = np.arange(90) < 30
    log_p = compare(sample_of(counts, totals), two_sides(30, 60), ["lr", "negbinom"]).log_p[0]
    assert counts.max() > 10_000
    for y, ours in zip(counts.T, log_p.T, strict=True):
        x = np.log1p(y / totals * 1e4)

        def logistic(v, x=x):
            return stats.bernoulli.logpmf(in_a, special.expit(v[0] + v[1:].sum() * x)).sum()

        def counted(v, y=y):
            theta, mean = np.exp(v[0]), totals * np.exp(v[1] + v[2:].sum() * in_a)
            return stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()

        start = [0.5, np.log(y.sum() / totals.sum())]
        gains = [
            maximum(logistic, [-0.5, 0.1]) - maximum(logistic, [-0.5]),
            maximum(counted, [*start, 0.5]) - maximum(counted, start),
        ]
        np.testing.assert_allclose(ours, stats.chi2.logsf(2 * np.array(gains), 1), atol=1e-5)


def test_markers_equal_each_group_against_the_rest_in_blocks_of_any_size(monkeypatch):
    rng = np.random.default_rng(2)
    counts, totals = random_counts(rng, 150, 60)
    codes = rng.integers(0, 4, 150).astype(np.uint8)
    counts[codes == 0, :10] = 0
    counts[codes != 1, 10:20] = 0
    counts[:, -1] = 0
    sample = sample_of(counts, totals)
    apart = [compare(sample, Sides(np.uint8(codes != code), 1), list(TESTS)) for code in range(3)]
    monkeypatch.setattr(blocks, "_BLOCK_COUNTS", 500)
    monkeypatch.setattr(blocks, "_BLOCK_COUNTS_PER_CELL", 1)
    together = compare(sample, Sides(codes, 3), list(TESTS))
    for code, single in enumerate(apart):
        np.testing.assert_allclose(together.log_p[code], single.log_p[0], atol=1e-5)
        np.testing.assert_allclose(together.log2_fold_change[code], single.log2_fold_change[0])


@pytest.mark.parametrize("test", TESTS)
def test_no_excess_of_small_p_values_under_the_tests_own_null(test):
    rng = np.random.default_rng(3)
    n_a, n_b, n_genes = 120, 180, 10_000
    theta = 1e9 if test == "poisson" else 1.0
    counts, totals = random_counts(rng, n_a + n_b, n_genes, theta, log_means=(-1.5, 3))
    if test in ("poisson", "negbinom"):
        # Their null allows one group to be sequenced more deeply.
        order = np.argsort(totals)
        counts, totals = counts[order], totals[order]
    if test == "bimod":
        x = rng.normal(3, 0.5, counts.shape) * (rng.random(counts.shape) < 0.5)
        counts, totals = np.round(np.expm1(x) * 1e4), np.full(n_a + n_b, 1e8)
    p = np.exp(log_p_of(counts, totals, two_sides(n_a, n_b), test))
    for level in (0.05, 0.01, 0.001):
        assert (p < level).sum() <= stats.binom.ppf(0.999, n_genes, level)
    assert (p < 0.05).mean() > 0.04


def test_tails_match_scipy_and_go_on_where_it_underflows():
    statistic = np.array([0, 1e-3, 1, 30, 1000])
    for tail, df in ((log_chi_square_1, 1), (log_chi_square_3, 3)):
        np.testing.assert_allclose(tail(statistic), stats.chi2.logsf(statistic, df), atol=1e-10)
        assert tail(np.array([1e5]))[0] == pytest.approx(-5e4, rel=1e-3)
    for t, df in ((3, 20), (40, 1e5), (60, 900), (1e7, 60)):
        steps = t * np.exp(np.linspace(0, 1, 200_001))
        log_terms = stats.t.logpdf((steps[1:] + steps[:-1]) / 2, df) + np.log(np.diff(steps))
        integral = np.log(2) + special.logsumexp(log_terms)
        assert log_student(np.array([t], float), np.array([df], float))[0] == pytest.approx(
            integral, abs=2e-3
        )


@given(st.lists(st.floats(1e-200, 1), min_size=1, max_size=40))
def test_adjustment_matches_scipy(p):
    adjusted = np.exp(log_benjamini_hochberg(np.log([p, p[::-1]])))
    np.testing.assert_allclose(adjusted, stats.false_discovery_control([p, p[::-1]], axis=1))
