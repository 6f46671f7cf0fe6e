import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steadycell.differential.verdicts import Outcomes, Thresholds, judge, wilson_interval


def judged(p, change, synthetic_p, synthetic_change, *, on_off=False, by_counts=1e-9, **limits):
    log_p = np.log(np.atleast_1d(p))
    outcomes = Outcomes(
        log_p=log_p,
        log_p_adjusted=log_p,
        log2_fold_change=np.atleast_1d(change).astype(float),
        log_p_by_counts=np.full(len(log_p), np.log(by_counts)),
        synthetic_log_p_adjusted=np.log(np.atleast_2d(synthetic_p)),
        synthetic_log2_fold_change=np.atleast_2d(synthetic_change).astype(float),
    )
    return judge(outcomes, np.full(len(log_p), on_off), Thresholds(**limits))


def mostly(usual, other, n_other, n=100):
    return np.repeat([usual, other], [n - n_other, n_other])


STRONG, UP = np.full(100, 1e-9), np.ones(100)


@given(st.integers(0, 10**6), st.integers(1, 120), st.floats(0.01, 0.5))
def test_intervals_and_support_follow_their_definitions(seed, n_samples, alpha):
    rng = np.random.default_rng(seed)
    p = rng.random((30, n_samples + 1)) ** rng.uniform(1, 40, (30, 1))
    change = rng.normal(rng.normal(0, 3, (30, 1)), 1, p.shape)
    table = judged(p[:, 0], change[:, 0], p[:, 1:], change[:, 1:], alpha=alpha)

    low, high = np.quantile(p[:, 1:], [alpha / 2, 1 - alpha / 2], axis=1)
    np.testing.assert_allclose(table[["interval_low", "interval_high"]].T, [low, high], rtol=1e-9)
    np.testing.assert_allclose(table["interval_length"], high - low, atol=1e-12)
    np.testing.assert_allclose(
        table[["fold_change_low", "fold_change_high"]].T,
        np.quantile(change[:, 1:], [alpha / 2, 1 - alpha / 2], axis=1),
    )
    support = ((p[:, 1:] < 0.05) & (change[:, 1:] * change[:, :1] > 0)).mean(axis=1)
    np.testing.assert_allclose(table["support"], support)
    by_interval = (p[:, 0] < 0.05) & (high - low < 0.05)
    assert (table["stable_by_interval"] == by_interval).all()
    stable = by_interval & (support >= 0.95) & (n_samples >= 40)
    assert ((table["verdict"] == "stable") == stable).all()
    assert ((table["verdict"] == "not significant") == (p[:, 0] >= 0.05)).all()


@pytest.mark.parametrize(
    ("synthetic_p", "synthetic_change", "options", "reason"),
    [
        (STRONG, mostly(1, -1, 20), {}, "changes direction"),
        (mostly(1e-9, 0.5, 20), UP, {}, "not significant in some"),
        (np.linspace(1e-4, 0.04, 100), UP, {"max_interval": 0.01}, "long interval"),
        (STRONG, mostly(1, 0.2, 20), {"min_fold_change": 0.5}, "not significant in some"),
        (STRONG, UP, {"on_off": True}, "off in some donors"),
        (STRONG, UP, {"by_counts": 0.3}, "depth"),
    ],
)
def test_each_way_to_be_sensitive_is_named(synthetic_p, synthetic_change, options, reason):
    gene = judged(1e-9, 1, synthetic_p, synthetic_change, **options).iloc[0]
    assert gene["verdict"] == "sensitive"
    assert reason in gene["reason"]


def test_the_papers_rule_keeps_a_gene_that_changes_direction():
    assert judged(1e-9, 1, STRONG, mostly(1, -1, 50))["stable_by_interval"].item()


@pytest.mark.parametrize(("n", "verdict"), [(1, "undecided"), (39, "undecided"), (40, "stable")])
def test_a_verdict_needs_forty_samples(n, verdict):
    assert judged(1e-9, 1, STRONG[:n], UP[:n])["verdict"].item() == verdict


@pytest.mark.parametrize(
    ("flips", "verdict", "on_edge"),
    [(0, "stable", False), (5, "stable", True), (6, "sensitive", True), (15, "sensitive", False)],
)
def test_support_near_its_threshold_is_marked(flips, verdict, on_edge):
    gene = judged(1e-9, 1, STRONG, mostly(1, -1, flips)).iloc[0]
    assert (gene["verdict"], gene["on_edge"]) == (verdict, on_edge)


def test_ranks_tell_apart_p_values_that_underflow():
    log_p = np.array([-900.0, -2000, -900, -0.1])
    spread = np.array([[-800, -700], [-2100, -600], [-1000, -990], [-0.1, -0.1]])
    change = np.array([1.0, 1, -2, 5])
    outcomes = Outcomes(log_p, log_p, change, log_p, spread, np.column_stack([change] * 2))
    table = judge(outcomes, np.zeros(4, bool), Thresholds())
    assert (table["p_adjusted"][:3] == 0).all()
    assert table["de_rank"].tolist() == [3, 1, 2, 4]
    assert table["stability_rank"].tolist() == [2, 3, 1, 4]


@pytest.mark.parametrize("successes", [0, 1, 38, 40])
def test_the_interval_of_support_matches_scipy(successes):
    expected = stats.binomtest(successes, 40).proportion_ci(method="wilson")
    assert wilson_interval(np.array(successes), 40) == pytest.approx(tuple(expected))
