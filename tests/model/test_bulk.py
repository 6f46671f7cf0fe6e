import numpy as np
import pandas as pd
import pytest
from scipy import stats

from steadycell.errors import InputError
from steadycell.model.bulk import PSEUDO_COUNTS, size_factors
from steadycell.model.normality import anderson_darling, shapiro_wilk
from steadycell.model.on_off import known_on_off
from steadycell.model.shrinkage import moderate_variances, shrink_covariance
from tests.model.bulks import fit_one_group, simulated_bulk


@pytest.mark.parametrize("n", [21, 44])
def test_shrinkage_and_normality_match_r(shared, n):
    def read(name):
        return pd.read_csv(shared / "oracles" / "bulk" / name, index_col=0)

    values, per_gene = read(f"simulated_n{n}.csv.gz").to_numpy(), read(f"per_gene_n{n}.csv")
    shrunk = shrink_covariance(values - values.mean(axis=0), n - 1)
    intensities = read(f"shrink_lambda_n{n}.csv").iloc[0]
    assert shrunk.intensity == pytest.approx(intensities["lambda"], rel=1e-10)
    assert shrunk.variance_intensity == pytest.approx(intensities["lambda_var"], rel=1e-10)
    np.testing.assert_allclose(shrunk.variances, per_gene["shrunk_variance"], rtol=1e-10)
    factors, sd = shrunk.factors[:, :50], np.sqrt(shrunk.variances[:50])
    covariance = (factors.T @ factors + shrunk.intensity * np.eye(50)) * np.outer(sd, sd)
    np.testing.assert_allclose(covariance, read(f"shrink_cov50_n{n}.csv.gz"), rtol=1e-10)
    np.testing.assert_allclose(shapiro_wilk(values), per_gene["shapiro_W"], rtol=1e-6)
    np.testing.assert_allclose(anderson_darling(values), per_gene["ad_A"], rtol=1e-6)


@pytest.mark.parametrize("n", [8, 13, 200])
def test_shapiro_wilk_matches_scipy(n):
    values = np.random.default_rng(n).gamma(2, size=(n, 20))
    np.testing.assert_allclose(shapiro_wilk(values), stats.shapiro(values, axis=0)[0], rtol=1e-6)


def test_each_gene_gets_its_most_normal_pseudo_count():
    values = simulated_bulk(20, n_genes=40)[0]
    model, cpm = fit_one_group(values), values / size_factors(values)[:, None]
    for gene in np.flatnonzero(~model.borrowed):
        fits = [stats.shapiro(np.log(cpm[:, gene] + count))[0] for count in PSEUDO_COUNTS]
        chosen = stats.shapiro(np.log(cpm[:, gene] + model.pseudo_counts[gene]))[0]
        assert chosen == pytest.approx(max(fits), abs=1e-6)


@pytest.mark.parametrize("n_samples", [3, 6, 20, 60, 250])
def test_the_spread_between_samples_is_recovered(n_samples):
    values, sd = simulated_bulk(n_samples)
    model = fit_one_group(values)
    assert np.median(model.fold_sd / sd) == pytest.approx(1, abs=0.12)
    assert bool(len(model.factors)) == (n_samples >= 30)
    assert np.isfinite(model.freedom) == (n_samples < 8)


def test_moderation_brings_variances_nearer_the_truth():
    random = np.random.default_rng(0)
    truth = 0.1 * 10 / random.chisquare(10, 5000)
    observed = truth * random.chisquare(2, 5000) / 2
    moderated, freedom = moderate_variances(observed, 2, random.normal(size=5000))
    assert freedom == pytest.approx(12, rel=0.5)
    assert np.std(np.log(moderated / truth)) < 0.5 * np.std(np.log(observed / truth))


def test_one_dominant_gene_does_not_move_the_size_factors():
    values = simulated_bulk(12)[0]
    swamped = values.copy()
    swamped[:, 0] = values.sum(axis=1) * np.linspace(0.4, 3, 12)
    ratios = size_factors(swamped) / size_factors(values)
    assert np.ptp(np.log(ratios)) < 0.01


def test_missing_and_silent_genes_borrow_their_spread():
    values, sd = simulated_bulk(20)
    pseudo_bulk = values.mean(axis=0)
    values[:, 0], values[:, 1] = np.nan, 0
    model = fit_one_group(values, pseudo_bulk)
    assert model.borrowed[:2].all() and model.borrowed.sum() == 2
    assert model.fold_sd[:2] == pytest.approx([np.median(sd)] * 2, rel=0.25)


def test_a_gene_that_some_donors_lack_is_marked():
    values = simulated_bulk(20)[0]
    values[::2, 5] = 0
    values[1::2, 5] = 5000
    assert np.flatnonzero(fit_one_group(values).on_off).tolist() == [5]


def test_a_bulk_without_the_cells_genes_is_refused():
    values = simulated_bulk(10)[0]
    values[:, :50] = 0
    with pytest.raises(InputError, match="same tissue and species"):
        fit_one_group(values, genes=np.arange(50))


def test_shrinkage_does_not_inflate_genes_with_a_large_pseudo_count():
    random = np.random.default_rng(0)
    values = simulated_bulk(40)[0]
    # Normal on the plain scale, which the largest pseudo-count suits best.
    values[:, :100] = np.maximum(random.normal(30, 9, (40, 100)), 1) * values.mean(axis=1)[:, None]
    values[:, :100] /= values[:, 100:].mean()
    model = fit_one_group(values)
    large = np.flatnonzero(model.pseudo_counts[:100] == PSEUDO_COUNTS[-1])
    assert len(large) > 10
    assert model.fold_sd[large].max() < 0.45


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["CD4", "XIST", "GSTM1", "CD19", "HLA.DRB5"], [1, 2, 4]),
        (["ENSG00000010610", "ENSG00000229807.9", "ENSG00000129824"], [1, 2]),
        (["Cd4", "Xist", "Gstm1", "Cd19", "Eif2s3y"], [1, 4]),
        (["ENSMUSG00000023274", "ENSMUSG00000086503"], [1]),
    ],
)
def test_sex_and_deletion_genes_are_known_under_any_name(names, expected):
    assert np.flatnonzero(known_on_off(pd.DataFrame(index=names))).tolist() == expected
