import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import steadycell
from steadycell import records
from steadycell.analyses import shape
from steadycell.analyses.parameters import parse_parameters
from steadycell.analyses.validate import likeness
from steadycell.context import Context


def metric(result, name, scale):
    return result.tables["metrics"].query("metric == @name and scale == @scale")["value"].item()


def failed(result):
    return set(result.tables["checks"].query("not passed")["metric"])


def validate(cells, bulk, **options):
    return steadycell.validate(cells, bulk, **{"samples": 20, "workers": 1, **options})


def with_counts(made, counts):
    cells = made.cells.copy()
    cells.X = sparse.csr_matrix(counts)
    return cells


def test_the_model_fits_cells_that_follow_it(fit_result):
    assert fit_result.headline == "The model fits these data: it passes all 10 checks."
    assert fit_result.facts["verdict"] == "fits" and fit_result.facts["suggested_scale"] is None
    assert list(fit_result.tables["metrics"]) == ["generator", "scale", "metric", "value"]
    assert metric(fit_result, "bulk_sd_ratio", 1) == pytest.approx(1, abs=0.07)
    assert metric(fit_result, "ks_pass_share", 1) > 0.9


def test_one_cell_type_fits_although_no_new_cell_mixes_in_its_umap():
    made = steadycell.simulate(n_cells=300, n_genes=400, n_types=1)
    result = validate(made.cells, made.bulk)
    assert metric(result, "mlisi", 0) < 1.7 and result.facts["verdict"] == "fits"


def test_more_cell_types_than_components_fit_only_in_part():
    made, random = steadycell.simulate(n_cells=1800, n_genes=150), np.random.default_rng(0)
    counts = random.poisson(10 * random.lognormal(size=(60, 150))[np.arange(1800) % 60])
    result = validate(with_counts(made, counts), made.bulk)
    assert result.facts["verdict"] == "fits in part"
    assert "gene_variance_correlation" in failed(result)


def test_counts_with_less_than_poisson_noise_do_not_fit():
    made, random = steadycell.simulate(n_cells=600, n_genes=150), np.random.default_rng(0)
    means = 10 * random.lognormal(size=(30, 150))[np.arange(600) % 30]
    result = validate(with_counts(made, random.binomial(means.astype(int), 0.98)), made.bulk)
    assert result.headline.startswith("The model does not fit") and "mlisi_pcs" in failed(result)


def test_amplified_counts_with_dropouts_fail_checks_that_say_why(one_donor):
    counts = one_donor.cells.X.toarray()
    counts *= 20 * (np.random.default_rng(0).random(counts.shape) < 0.5)
    result = validate(with_counts(one_donor, counts), one_donor.bulk)
    assert result.facts["verdict"] != "fits"
    assert result.tables["checks"].query("not passed")["meaning"].str.contains("raw UMI").any()


def test_counting_noise_that_hides_the_bulks_variation_is_found():
    made = steadycell.simulate(n_cells=40, n_genes=200, depth=15)
    assert "bulk_sd_ratio" in failed(validate(made.cells, made.bulk))


def test_the_bulk_metrics_follow_from_the_tables(fit_result):
    tables = fit_result.tables
    pairs = tables["correlations"].query("gene < other_gene")
    assert set(tables["correlations"]["gene"]) == set(tables["genes"].nlargest(100, "bulk_sd").gene)
    assert metric(fit_result, "correlation_of_correlations", 1) == pytest.approx(
        pairs["bulk"].corr(pairs["synthetic"])
    )
    for gene, rows in tables["distributions"].groupby("gene"):
        bulk, synthetic = (part for _, part in rows.groupby("source")["value"])
        row = tables["genes"].set_index("gene").loc[gene]
        assert (len(bulk), len(synthetic)) == (40, 100)
        assert row["ks_p_value"] == pytest.approx(stats.ks_2samp(bulk, synthetic).pvalue)
        assert row["synthetic_sd"] == pytest.approx(synthetic.std())


def test_a_small_bulk_is_not_judged_on_correlations(one_donor):
    result = validate(one_donor.cells, one_donor.bulk.iloc[:, :3])
    assert "correlation_of_correlations" not in set(result.tables["checks"]["metric"])
    assert any("genes shift independently" in note for note in result.notes)
    assert "too few samples" in result.figures["correlations"].layout.meta["caption"]


def test_many_cells_are_examined_through_a_subset_that_is_named(one_donor, monkeypatch):
    monkeypatch.setattr(likeness, "MOST_CELLS", 120)
    result = validate(one_donor.cells, one_donor.bulk)
    assert result.tables["umap"]["cell"].nunique() == 120
    assert metric(result, "library_size_correlation", 0) > 0.95
    assert any("120 random cells" in note for note in result.notes)


def test_stored_blocks_in_any_order_give_partial_results_and_then_the_same_one(tmp_path):
    made = steadycell.simulate(n_cells=400, n_genes=80, n_donors=4)
    options = {"samples": 20, "sample_by": "donor"}
    parameters = parse_parameters("validate", options)
    inputs = shape.Inputs(steadycell.read_cells(made.cells), steadycell.read_bulk(made.bulk))

    def stored(value):
        records.save(value, tmp_path / "value.npz")
        return records.load(tmp_path / "value.npz")

    job, draws = stored(shape.prepare("validate", inputs, parameters, Context())), {}
    for block in [7], [3, 12], [19, 0], range(20):
        draws |= stored(shape.run_block(job, parameters, block))
        result = shape.summarise(job, parameters, draws)
        assert (result.facts["verdict"] == "undecided") == result.partial
        assert "umap" in result.figures and json.dumps(result.to_json(), allow_nan=False)
    for name, table in validate(made.cells, made.bulk, **options).tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, check_exact=True)


def test_real_pbmcs_mix_and_keep_the_bulks_correlations(shared):
    folder = shared / "data/pbmc"
    result = validate(folder / "sc.h5ad", folder / "bulk.csv.gz", samples=100)
    assert result.facts["verdict"] == "fits"
    assert metric(result, "mlisi", 0) >= 1.8
    assert metric(result, "correlation_of_correlations", 1) >= 0.85
