import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from steadycell.context import Context
from steadycell.model.regression import regress
from steadycell.model.splines import spline_design


@pytest.fixture(scope="module")
def oracle(shared):
    def read(name):
        return pd.read_csv(shared / "oracles" / "marginals" / name, index_col=0)

    counts, cells = read("counts.csv.gz"), read("cells.csv.gz")
    design = spline_design(cells.filter(like="PC").to_numpy(), np.arange(len(cells)))
    offset = cells["log_depth"].to_numpy()
    fit = regress(
        sparse.csc_array(counts.to_numpy().T),
        design,
        offset,
        Context(),
        ridge=0,
        tolerance=1e-11,
        max_iterations=400,
    )
    means = np.exp(fit.coefficients @ design.T + offset)
    theta = fit.theta[:, None]
    likelihood = stats.nbinom.logpmf(counts, theta, theta / (theta + means)).sum(axis=1)
    summary = read("glmnb_summary.csv").assign(own_theta=fit.theta, own_loglik=likelihood)
    return summary, means, read("glmnb_fitted.csv.gz").to_numpy(), design, read("design.csv.gz")


def test_splines_span_the_same_space_as_r(oracle):
    own, theirs = oracle[3], oracle[4].to_numpy()
    assert own.shape == theirs.shape
    assert np.abs(theirs - own @ np.linalg.lstsq(own, theirs)[0]).max() < 1e-8


def test_unpenalised_fit_matches_glm_nb(oracle):
    summary, means, expected = oracle[:3]
    dispersed = (summary["theta"] < 100).to_numpy()
    assert dispersed.sum() == 14
    genes = summary[dispersed]
    assert genes["own_loglik"].to_numpy() == pytest.approx(genes["loglik"].to_numpy(), abs=1e-4)
    assert genes["own_theta"].to_numpy() == pytest.approx(genes["theta"].to_numpy(), rel=1e-3)
    np.testing.assert_allclose(means[dispersed], expected[dispersed], rtol=1e-3, atol=1e-4)


def test_genes_at_the_poisson_limit_fit_as_well_as_in_glm_nb(oracle):
    genes = oracle[0].query("theta >= 100")
    assert (genes["loglik"] - genes["own_loglik"]).max() <= 0.05


def test_means_and_dispersions_are_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 2))
    offset = random.normal(0, 0.3, len(scores))
    theta = np.geomspace(0.5, 8, 30)
    bends = random.normal(0, 0.5, (30, 2))
    means = np.exp(1 + bends @ np.tanh(scores).T + offset)
    counts = random.negative_binomial(theta[:, None], theta[:, None] / (theta[:, None] + means))
    design = spline_design(scores, np.arange(len(scores))).astype(np.float32)
    fit = regress(sparse.csc_array(counts.T), design, offset, Context(), ridge=4)
    assert fit.converged.all()
    assert fit.theta == pytest.approx(theta, rel=0.2)
    errors = fit.coefficients @ design.T + offset - np.log(means)
    assert np.sqrt((errors**2).mean()) < 0.07


def test_a_gene_that_does_not_converge_keeps_only_its_mean():
    random = np.random.default_rng(0)
    scores = random.normal(size=(300, 1))
    counts = random.poisson(np.exp(2 * scores))
    design = spline_design(scores, np.arange(300))
    fit = regress(
        sparse.csc_array(counts), design, np.zeros(300), Context(), ridge=0, max_iterations=1
    )
    assert not fit.converged[0]
    assert np.exp(fit.coefficients[0] @ design.T) == pytest.approx(np.full(300, counts.mean()))
