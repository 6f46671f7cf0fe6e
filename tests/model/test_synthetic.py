import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import steadycell
from steadycell import records
from steadycell.context import Context
from steadycell.model.cells import cell_scores, fit_cells, fit_marginals
from steadycell.model.shifts import draw_log_omega
from steadycell.sample import Sample


@pytest.fixture(scope="module")
def simulated():
    made = steadycell.simulate(n_cells=600, n_genes=300, n_donors=2)
    return made, steadycell.fit(made.cells, made.bulk)


def test_a_sample_depends_only_on_its_seed_and_number(simulated):
    model = simulated[1]
    first = model.sample(3, seed=7).X
    assert (first != model.sample(3, seed=7).X).nnz == 0
    assert (first != model.sample(4, seed=7).X).nnz > 0
    assert (first != model.sample(3, seed=8).X).nnz > 0


def test_a_cell_is_drawn_alike_with_any_other_cells(simulated):
    model, cells = simulated[1], np.arange(5, 600, 7)
    whole, part = (model.draw(2, scale=1, seed=0, cells=chosen) for chosen in (None, cells))
    assert (whole.counts[cells] != part.counts).nnz <= 2  # Products may differ in the last bit.


def test_a_gene_is_drawn_alike_with_any_other_genes(simulated):
    model, some = simulated[1], np.array([0, 7, 150])
    whole = model.draw(2, scale=1, seed=0)
    part = model.draw(2, scale=1, seed=0, columns=model.gene_columns[some])
    np.testing.assert_array_equal(part.counts.toarray(), whole.counts[:, some].toarray())
    np.testing.assert_array_equal(part.totals, whole.totals)


def test_the_shifts_of_a_sample_are_the_same_at_every_scale(simulated):
    condition = simulated[1].conditions[0]
    half, full = (condition.log_shifts(0, scale, 0)[0] for scale in (0.5, 1.0))
    assert np.ptp(full - 2 * half) < 1e-9
    assert np.abs(condition.log_shifts(0, 0.0, 0)).max() < 1e-9


def test_each_donor_has_its_own_shift(simulated):
    made = simulated[0]
    shifts = steadycell.fit(made.cells, made.bulk, sample_by="donor").conditions[0].log_shifts
    assert abs(np.corrcoef(np.diff(shifts(0, 1.0, 0), axis=0), shifts(1, 1.0, 0)[0])[0, 1]) < 0.6
    assert np.std(np.diff(shifts(0, 1.0, 0), axis=0)) > 0.25


def test_a_saved_model_draws_the_same_samples(simulated, tmp_path):
    records.save(simulated[1], tmp_path / "model.npz")
    assert (records.load(tmp_path / "model.npz").sample(1).X != simulated[1].sample(1).X).nnz == 0


def test_fitting_leaves_the_inputs_alone():
    made = steadycell.simulate(n_cells=100, n_genes=60)
    cells, bulk = made.cells.copy(), made.bulk.copy()
    steadycell.fit(made.cells, made.bulk).sample(1)
    assert (cells.X != made.cells.X).nnz == 0 and made.cells.X.format == "csr"
    pd.testing.assert_frame_equal(cells.obs, made.cells.obs)
    pd.testing.assert_frame_equal(cells.var, made.cells.var)
    pd.testing.assert_frame_equal(bulk, made.bulk)
    assert dict(cells.uns) == dict(made.cells.uns)


# Twenty types span 19 dimensions, and depth may add one.
@pytest.mark.parametrize(("n_types", "n_pcs"), [(1, [10]), (4, [10]), (20, [19, 20])])
def test_the_design_has_enough_components_for_the_cell_types(n_types, n_pcs):
    cells = steadycell.simulate(n_cells=1500, n_genes=2000, n_types=n_types, depth=5000).cells
    assert cell_scores(Sample.of(cells)).shape[1] in n_pcs


def _refit_without_pcs(latent):
    counts = stats.nbinom(3, 3 / (3 + 2.0)).ppf(stats.norm.cdf(latent)).astype(np.int32)
    sample = Sample(sparse.csc_array(counts), np.full(len(counts), 5000.0))
    genes = np.arange(sample.counts.shape[1])
    marginals = fit_marginals(sample, genes, np.empty((len(counts), 0)), Context())
    nobody = np.zeros(len(counts), int)
    model = fit_cells(sample, genes, marginals, nobody, nobody, Context())
    shifts = np.zeros((1, counts.shape[1]))
    return counts, model, model.draw(shifts, np.random.default_rng(0), np.arange(len(counts)))


def test_planted_gene_modules_come_back():
    random = np.random.default_rng(0)
    latent = random.normal(size=(2000, 200))
    modules = (slice(0, 15), slice(15, 30))
    for module in modules:
        latent[:, module] = 0.8 * latent[:, module] + 0.6 * random.normal(size=(2000, 1))
    counts, model, drawn = _refit_without_pcs(latent)
    real, synthetic = np.corrcoef(counts.T), np.corrcoef(drawn.counts.toarray().T)
    assert model.loadings.shape[1] == 2
    for module in modules:
        assert synthetic[module, module].mean() == pytest.approx(
            real[module, module].mean(), abs=0.04
        )
    assert abs(synthetic[modules].mean()) < 0.03
    assert np.abs(synthetic[:30, 30:]).mean() < 0.025


def test_independent_genes_get_no_factor():
    latent = np.random.default_rng(0).normal(size=(1000, 200))
    assert _refit_without_pcs(latent)[1].loadings.shape[1] == 0


@pytest.fixture(scope="module")
def pbmc(shared):
    cells = anndata.read_h5ad(shared / "data" / "pbmc" / "sc.h5ad")
    return cells, steadycell.fit(cells, shared / "data" / "pbmc" / "bulk.csv.gz")


def test_pbmc_markers_are_modelled(pbmc):
    assert {"CD4", "CD14", "CD19", "IL2RA", "NCAM1"} <= set(pbmc[1].gene_names)


def test_pbmc_sequenced_again_is_like_the_real_sample(pbmc):
    cells, model = pbmc
    sample = model.sample(1, scale=0)
    real = cells[:, sample.var_names].X
    assert sample.obs_names.equals(cells.obs_names)
    assert sample.obs["cell_type"].astype(str).equals(cells.obs["cell_type"].astype(str))
    for axis in (0, 1):
        sums = [np.log1p(np.ravel(matrix.sum(axis=axis))) for matrix in (real, sample.X)]
        assert np.corrcoef(sums)[0, 1] > 0.99


@pytest.mark.parametrize("scale", [0.5, 1.0, 2.0])
def test_pbmc_samples_keep_their_depth_and_no_gene_takes_over(pbmc, scale):
    cells, model = pbmc
    real = np.ravel(cells[:, model.gene_names].X.sum(axis=0))
    condition = model.conditions[0]
    shifts = [condition.log_shifts(index, scale, 0)[0] for index in range(100)]
    totals = list(condition.cells.expected * np.exp(shifts))
    totals += [model.draw(index, scale=scale, seed=0).gene_totals() for index in range(3)]
    for total in totals:
        assert total.sum() == pytest.approx(real.sum(), rel=0.05)
        assert (total / total.sum() - real / real.sum()).max() < 0.1


def test_pbmc_pseudo_bulk_variance_grows_with_the_square_of_the_scale(pbmc):
    model = pbmc[1]
    condition = model.conditions[0]
    deep = condition.cells.expected[0] > 1000
    omegas = np.array(
        [draw_log_omega(condition.bulk, np.random.default_rng(seed))[deep] for seed in range(500)]
    )
    assert np.median(omegas.std(axis=0) / condition.bulk.fold_sd[deep]) == pytest.approx(1, abs=0.1)
    some_cells = np.arange(0, len(model.cell_names), 4)

    def variance(logs):
        # The factor that restores the depth is common to all genes, and no part of the bulk model.
        return np.var(logs - logs.mean(axis=1, keepdims=True), axis=0, ddof=1)

    def drawn_variance(scale):
        drawn = (model.draw(index, scale=scale, seed=0, cells=some_cells) for index in range(30))
        return variance(np.log([sample.gene_totals()[deep] + 0.5 for sample in drawn]))

    noise = drawn_variance(0.0)
    for scale in (0.5, 1.0, 2.0):
        grown = np.mean((drawn_variance(scale) - noise) / variance(omegas))
        assert grown == pytest.approx(scale**2, rel=0.2)
