import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from steadycell.validation.single_cell import intraclass_correlations, rarefy, shared_components


def test_the_icc_follows_from_scipys_anova_in_an_unbalanced_design():
    random, sizes = np.random.default_rng(0), np.array([50, 80, 200, 65])
    samples = [random.normal(random.normal(0, 0.2, 30), size=(size, 30)) for size in sizes]
    f = stats.f_oneway(*samples).statistic
    n0 = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / 3
    found = intraclass_correlations(samples)
    np.testing.assert_allclose(found, (f - 1) / (f + n0 - 1))
    assert found.min() < 0


def test_the_icc_recovers_a_known_share_and_is_missing_for_a_constant_gene():
    random = np.random.default_rng(0)
    samples = random.normal(0, 1, (20, 1, 200)) + random.normal(0, 3, (20, 100, 200))
    samples[..., 0] = 0
    found = intraclass_correlations(list(samples))
    assert np.isnan(found[0]) and found[1:].mean() == pytest.approx(0.1, abs=0.01)


def test_rarefying_drops_shallow_cells_and_keeps_the_shares_of_the_others():
    counts = np.array([[300, 100, 0]] * 500 + [[20, 20, 9]] * 5)
    kept = np.expm1(rarefy(counts, 50, np.random.default_rng(0))).round()
    assert len(kept) == 500 and (kept.sum(axis=1) == 50).all()
    np.testing.assert_allclose(kept.mean(axis=0), [37.5, 12.5, 0], atol=0.5)


def test_shared_components_are_a_pca_of_the_300_most_variable_genes():
    random = np.random.default_rng(0)
    samples = random.normal(size=(4, 50, 350)) * np.where(np.arange(350) < 50, 0.1, 1)
    expected = PCA(10, svd_solver="full").fit_transform(samples.reshape(200, -1)[:, 50:])
    np.testing.assert_allclose(
        abs(shared_components(samples).reshape(200, 10)), abs(expected), 1e-6
    )
