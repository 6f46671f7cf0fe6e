"""Whole jobs on simulated cells, whose truth is known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadycell
from steadycell import records
from steadycell.analyses import shape
from steadycell.analyses.parameters import parse_parameters
from steadycell.analyses.sources import Sources
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.simulation import simulate

TESTS = ["wilcox", "t", "bimod", "lr", "poisson", "negbinom"]
TYPES = {"group_by": "cell_type", "groups": ["type_1", "type_2"]}
CONDITIONS = {"condition_by": "condition", "groups": ["treated", "control"]}
de = partial(steadycell.de, samples=40, workers=1)


@pytest.fixture(scope="module")
def data():
    return simulate(n_cells=480, n_genes=300, n_types=3, depth=1500, treated=True)


@pytest.fixture(scope="module")
def pooled():
    return simulate(n_cells=720, n_genes=300, n_types=2, n_donors=6, depth=1500, treated=True)


def stable(result, **where):
    genes = result.tables["de"].query("verdict == 'stable'")
    for column, value in where.items():
        genes = genes[genes[column] == value]
    return genes.set_index("gene")["log2_fold_change"]


def planted(data, query):
    return set(data.truth.query(query)["gene"])


def test_every_test_finds_the_planted_markers_stable_and_no_other_gene(data):
    result = de(data.cells, data.bulk, tests=TESTS, **TYPES)
    for test in TESTS:
        found = stable(result, test=test)
        assert planted(data, "marker_of == 'type_1' and fold_change > 2") <= {
            *found[found > 0].index
        }
        assert planted(data, "marker_of == 'type_2' and fold_change > 2") <= {
            *found[found < 0].index
        }
        assert set(found.index) <= planted(data, "marker_of in ['type_1', 'type_2']")
    alone = de(data.cells, data.bulk, tests=["LR"], **TYPES).tables["de"]
    together = result.tables["de"].query("test == 'lr'")
    np.testing.assert_array_equal(alone["interval_high"], together["interval_high"])


def test_intervals_are_those_of_scipy_on_the_models_own_samples(data):
    sources, settings = Sources.split(cells=data.cells, bulk=data.bulk, samples=5, **CONDITIONS)
    parameters = parse_parameters("de", settings)
    job = shape.prepare("de", sources.read(), parameters, Context())
    genes = shape.summarise(job, parameters, shape.run_block(job, parameters, range(5))).tables[
        "de"
    ]
    treated, adjusted = (data.cells.obs["condition"] == "treated").to_numpy(), []
    for number in range(1, 6):
        sample = job.prepared.model.sample(number)[:, genes["gene"].to_numpy(object)]
        shares = sample.X.toarray() / sample.obs[["total_counts"]].to_numpy()
        p = stats.mannwhitneyu(shares[treated], shares[~treated], method="asymptotic").pvalue
        adjusted.append(stats.false_discovery_control(np.nan_to_num(p, nan=1)))
    expected = np.quantile(adjusted, [0.025, 0.975], axis=0)
    np.testing.assert_allclose(genes[["interval_low", "interval_high"]].T, expected, rtol=1e-4)


def test_markers_of_all_groups_come_from_one_job(data):
    cells = data.cells.copy()
    numbers = cells.obs["cell_type"].cat.codes.astype(float)
    numbers.iloc[:4], numbers.iloc[4:7] = 7, np.nan
    cells.obs["leiden"] = numbers
    result = de(cells, data.bulk, group_by="leiden")
    assert result.facts["groups"] == ["0", "1", "2"]
    assert (result.tables["comparisons"].eval("n_cells + n_cells_versus") == cells.n_obs).all()
    assert any("No markers were sought for '7'" in note for note in result.notes)
    for number in range(3):
        higher = stable(result, group=str(number)).loc[lambda change: change > 1]
        own = f"marker_of == 'type_{number + 1}'"
        assert planted(data, f"{own} and fold_change > 2") <= {*higher.index} <= planted(data, own)


def test_between_conditions_only_the_responders_are_stable(data):
    responders = planted(data, "responds")
    assert set(stable(de(data.cells, data.bulk, **CONDITIONS)).index) == responders
    within = de(
        data.cells, data.bulk, subset_by="cell_type", subset_levels=["type_1"], **CONDITIONS
    )
    assert set(stable(within).index) == responders
    assert within.tables["comparisons"].eval("n_cells + n_cells_versus").item() == 160


def test_two_uploads_equal_one_with_a_column(data):
    parts = [data.cells[data.cells.obs["condition"] == name] for name in CONDITIONS["groups"]]
    order = np.concatenate([part.obs_names for part in parts])
    one = de(data.cells[order].copy(), data.bulk, samples=4, **CONDITIONS)
    first, second = parts[0].copy(), parts[1].copy()[:, np.arange(300)[::-1]].copy()
    second.obs_names = [*first.obs_names[:10], *second.obs_names[10:]]
    two = de(first, data.bulk, cells_b=second, samples=4, groups=CONDITIONS["groups"])
    pd.testing.assert_frame_equal(one.tables["de"], two.tables["de"])
    assert len(two.view("expression", gene="SIM00001")) == data.cells.n_obs


def test_a_gene_that_one_upload_lacks_is_no_difference(data):
    first, second = data.cells[:240].copy(), data.cells[240:, 20:].copy()
    result = de(first, data.bulk, cells_b=second)
    assert result.facts["n_stable"] == 0
    assert set(result.tables["de"]["gene"]) <= set(second.var_names)
    second.var_names = second.var_names.str.replace("SIM", "OTHER")
    with pytest.raises(InputError, match="share only 0 genes"):
        de(first, data.bulk, cells_b=second)


def test_each_condition_can_have_its_own_bulk(data):
    noise = np.random.default_rng(0).lognormal(0, 0.8, data.bulk.shape)
    widths = [
        de(data.cells, data.bulk, bulk_b=bulk_b, **CONDITIONS)
        .tables["de"]
        .eval("fold_change_high - fold_change_low")
        .median()
        for bulk_b in (None, (data.bulk * noise).round())
    ]
    assert widths[1] > 1.5 * widths[0]


def test_thresholds_change_a_stored_job_without_new_draws(data, tmp_path):
    sources, settings = Sources.split(cells=data.cells, bulk=data.bulk, samples=40, **TYPES)
    parameters = parse_parameters("de", settings)
    records.save(shape.prepare("de", sources.read(), parameters, Context()), tmp_path / "job.npz")
    job = records.load(tmp_path / "job.npz")
    late, early = (shape.run_block(job, parameters, block) for block in (range(7, 40), range(7)))

    streaming = shape.summarise(job, parameters, late)
    assert set(streaming.tables["de"]["verdict"]) == {"undecided", "not significant"}
    assert streaming.facts["n_stable"] is None
    assert streaming.tables["comparisons"]["n_stable"].isna().all()
    assert "stable" not in streaming.headline

    changed = {"alpha": 0.2, "max_p": 0.01, "min_fold_change": 1, "min_support": 0.8}
    again = shape.summarise(job, parameters.model_copy(update=changed), {**late, **early})
    afresh = de(data.cells, data.bulk, **TYPES, **changed)
    pd.testing.assert_frame_equal(again.tables["de"], afresh.tables["de"])
    assert stable(again).abs().min() >= 1
    assert stable(de(data.cells, data.bulk, **TYPES)).abs().min() < 1


@pytest.mark.parametrize("by", ["group_by", "condition_by"])
@pytest.mark.parametrize(("n_first", "kept"), [(12, 1.0), (250, 0.25)], ids=["tiny", "shallow"])
def test_a_tiny_or_shallow_group_of_like_cells_has_no_stable_gene(by, n_first, kept):
    data = simulate(n_cells=500, n_genes=300, n_types=1, depth=200)
    counts = data.cells.X.data[: data.cells.X.indptr[n_first]]
    counts[:] = np.random.default_rng(0).binomial(counts, kept)
    data.cells.obs["part"] = np.where(np.arange(500) < n_first, "a", "b")
    result = de(data.cells, data.bulk, tests=TESTS[:3], groups=["a", "b"], **{by: "part"})
    assert result.tables["comparisons"]["n_significant"].max() > 20
    assert stable(result).empty


def test_groups_drawn_unevenly_from_donors_do_not_pass_off_the_donors_differences():
    data = simulate(n_cells=700, n_genes=300, n_types=1, n_donors=2, depth=3000)
    first = (data.cells.obs["donor"] == "donor_1") ^ (np.random.default_rng(0).random(700) < 0.12)
    data.cells.obs["cluster"] = np.where(first, "a", "b")
    data.cells.obs.loc[data.cells.obs_names[:3], "donor"] = np.nan
    run = partial(de, data.cells, data.bulk, group_by="cluster", groups=["a", "b"])
    guarded, unguarded = run().facts, run(same_donor=True).facts
    assert unguarded["n_stable"] > 0.3 * unguarded["n_significant"]
    # The donors vary as the bulk does, so 5% of the genes lie outside its central 95%.
    assert guarded["n_stable"] <= stats.binom.ppf(0.95, guarded["n_genes"], 0.05)


@pytest.mark.parametrize("paired", [True, False])
def test_real_replicates_get_a_pseudo_bulk_test(pooled, paired):
    obs = pooled.cells.obs
    nested = (obs["donor"].cat.codes < 3) == (obs["condition"] == "treated")
    cells = pooled.cells if paired else pooled.cells[nested].copy()
    result = de(cells, pooled.bulk, sample_by="donor", **CONDITIONS)
    responders, genes = planted(pooled, "responds"), result.tables["de"]
    assert responders <= set(stable(result).index)
    adjusted = genes.set_index("gene")["pseudo_bulk_p_adjusted"]
    assert {*adjusted.index[adjusted < 0.01]} <= responders <= {*adjusted.index[adjusted < 0.05]}
    assert any("real replicates beat synthetic ones" in note for note in result.notes)
    assert f"({'paired' if paired else 'unpaired'})" in result.methods
    width = genes.eval("fold_change_high - fold_change_low").median()
    assert width < 0.6 if paired else width > 0.9


def test_pathways_are_tested_among_the_stable_genes(data):
    responders = sorted(planted(data, "responds"))
    others = [gene for gene in data.truth["gene"] if gene not in responders]
    sets = {"response": responders + others[:4], "unrelated": others[4:40]}
    pathways = de(data.cells, data.bulk, gene_sets=sets, **CONDITIONS).tables["pathways"]
    best = pathways.query("verdict == 'stable'").iloc[0]
    n = len(responders)
    assert (best["gene_set"], best["gene_ratio"]) == ("response", 1)
    assert best["p_value"] == pytest.approx(stats.hypergeom.sf(n - 1, best["n_tested"], n + 4, n))


def test_only_the_default_gene_sets_may_be_missing(data):
    run = partial(de, data.cells, data.bulk, samples=1, **TYPES)
    assert any("No pathways were tested" in note for note in run().notes)
    with pytest.raises(InputError, match="human and mouse"):
        run(pathways="kegg")
    with pytest.raises(InputError, match="No gene set"):
        run(gene_sets={"other": ["A", "B", "C"]})
