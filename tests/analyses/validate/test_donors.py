import numpy as np
import pandas as pd
import pytest

import steadycell


def validate(cells, bulk, **options):
    options = {"samples": 20, "sample_by": "donor", "workers": 1, **options}
    return steadycell.validate(cells, bulk, **options)


def generator(result, name, scale=None):
    table = result.tables["generators"].query("generator == @name")
    return (table if scale is None else table.query("scale == @scale")).squeeze(axis=0)


def first_donors(cohort, n):
    return cohort.cells[cohort.cells.obs["donor"].isin([f"donor_{i + 1}" for i in range(n)])].copy()


def test_donors_that_vary_as_the_bulk_does_give_a_scale_of_one(donor_result):
    facts = donor_result.facts
    assert facts["suggested_scale"] == pytest.approx(1, abs=0.15)
    assert facts["suggested_scale_low"] < facts["suggested_scale"] < facts["suggested_scale_high"]
    assert facts["n_held_out"] == 20 and facts["verdict"] == "fits"
    assert f"λ = {facts['suggested_scale']:g} matches them" in donor_result.headline


def test_a_bulk_with_twice_the_spread_gives_half_the_scale_which_then_passes(cohort, donor_result):
    logs = np.log(cohort.bulk / cohort.bulk.sum() * 2e7)
    wider = np.exp((2 * logs).sub(logs.mean(axis=1), axis=0)).round()
    result = validate(cohort.cells, wider, samples=60, scale=0.5)
    half = donor_result.facts["suggested_scale"] / 2
    assert result.facts["suggested_scale"] == pytest.approx(half, abs=0.06)
    assert generator(result, "steadycell", 1)["theta"] > 2
    assert result.tables["checks"].set_index("metric").loc["theta", "passed"]


def test_steadycell_is_closer_to_the_donors_than_each_comparator(donor_result):
    real, own = generator(donor_result, "real"), generator(donor_result, "steadycell", 1)
    assert own["median_icc"] == pytest.approx(real["median_icc"], rel=0.3)
    for name in ("zinb_wave", "gaussian_noise", "subsampling"):
        other = generator(donor_result, name)
        assert own["variance_concordance"] > other["variance_concordance"] + 0.3
        assert abs(np.log(own["theta"])) < abs(np.log(other["theta"]))
        gaps = [abs(row["sample_mlisi"] - real["sample_mlisi"]) for row in (own, other)]
        assert gaps[0] < gaps[1]


def test_real_variances_are_those_of_the_held_out_donors_log_cpm(cohort, donor_result):
    counts = cohort.cells.to_df().groupby(cohort.cells.obs["donor"], observed=True).sum()
    reference = counts.loc[donor_result.facts["reference_donor"]]
    counts = counts.drop(reference.name)
    ratios = (counts / reference).loc[:, reference >= reference.median()]
    cpm = counts.div(ratios.median(axis=1), axis=0) * 1e6 / reference.sum()
    model = steadycell.fit(cohort.cells[cohort.cells.obs["donor"] == reference.name], cohort.bulk)
    pseudo_counts = pd.Series(model.conditions[0].bulk.pseudo_counts, model.gene_names)
    found = donor_result.tables["donor_genes"].query("generator == 'real'").set_index("gene")
    expected = np.log(cpm + pseudo_counts).var()[found.index]
    np.testing.assert_allclose(found["variance"], expected, rtol=0.02)


def test_the_summary_follows_from_the_genes_variances(donor_result):
    genes = donor_result.tables["donor_genes"].query("in_panel").set_index("gene")
    real = genes.query("generator == 'real'")["variance"]
    for name, scale in ("bulk", None), ("steadycell", 2), ("subsampling", None):
        own = genes.query("generator == @name and (scale == 2 or scale != scale)")["variance"]
        row, (u, w) = generator(donor_result, name, scale), np.log10([own, real])
        assert row["theta_low"] < row["theta"] == pytest.approx(own.sum() / real.sum())
        assert row["median_variance_ratio"] == pytest.approx((own / real).median())
        lin = 1 - np.mean((u - w) ** 2) / np.mean((u[:, None] - w) ** 2)
        assert row["variance_concordance"] == pytest.approx(lin)


def test_held_out_donors_never_reach_the_model(cohort):
    pooled = validate(first_donors(cohort, 3), cohort.bulk, reference_donor="donor_2")
    cells = cohort.cells[cohort.cells.obs["donor"] == "donor_2"]
    alone = validate(cells, cohort.bulk, sample_by=None)
    pd.testing.assert_frame_equal(pooled.tables["genes"], alone.tables["genes"])
    assert list(pooled.view("embedding")["cell"]) == list(cells.obs_names)
    assert any("rests on 2 held-out donors" in note for note in pooled.notes)


def test_random_parts_of_one_donor_suggest_next_to_no_variation():
    made = steadycell.simulate(n_cells=900, n_genes=100)
    made.cells.obs["donor"] = pd.Categorical(np.arange(900) % 6)
    result = validate(made.cells, made.bulk)
    assert (result.facts["suggested_scale"] or 0) < 0.15
    assert not result.tables["checks"].set_index("metric").loc["theta", "passed"]


def test_two_donors_check_the_fit_alone_and_their_shifts_do_not_average_out(cohort):
    result = validate(first_donors(cohort, 2), cohort.bulk, samples=60)
    assert "generators" not in result.tables and result.facts["reference_donor"] is None
    assert any("Only the fit was checked" in note for note in result.notes)
    ratio = result.tables["checks"].set_index("metric").loc["bulk_sd_ratio", "value"]
    assert ratio == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("n_donors", "options", "message"),
    [
        (4, {"sample_by": None, "reference_donor": "donor_1"}, "needs the column"),
        (4, {"reference_donor": "nobody"}, "has no level 'nobody'"),
        (4, {"reference_donor": "small"}, "has 30 cells"),
        (2, {"reference_donor": "donor_1"}, "needs 3 with at least 100 cells"),
    ],
)
def test_an_unusable_reference_donor_is_refused(cohort, n_donors, options, message):
    cells = first_donors(cohort, n_donors)
    cells.obs["donor"] = ["small"] * 30 + list(cells.obs["donor"][30:])
    with pytest.raises(steadycell.InputError, match=message):
        validate(cells, cohort.bulk, **options)


def test_real_donors_are_matched_better_than_by_the_comparators(shared):
    data = shared / "data"
    result = validate(data / "donors/kang_8donors.h5ad", data / "pbmc/bulk.csv.gz", scale=0.5)
    concordance = result.tables["generators"].set_index("generator")["variance_concordance"]
    others = concordance[["zinb_wave", "gaussian_noise", "subsampling"]]
    assert generator(result, "steadycell", 0.5)["variance_concordance"] > others.max() + 0.2
    assert result.facts["n_held_out"] == 7 and 0.3 < result.facts["suggested_scale"] < 0.7
