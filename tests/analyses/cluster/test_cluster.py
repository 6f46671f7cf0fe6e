import json

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import steadycell
from steadycell import records
from steadycell.analyses import shape
from steadycell.analyses.cluster.parameters import Parameters
from steadycell.analyses.sources import Sources
from steadycell.clustering.agreement import agreement, overlaps
from steadycell.clustering.pca import principal_components
from steadycell.clustering.pipeline import Recipe, cluster_all
from steadycell.context import Context
from steadycell.errors import InputError
from tests.clustering.planted import planted

QUICK = {"samples": 4, "scales": [0, 2], "curve_samples": 2, "workers": 1}


@pytest.fixture(scope="module")
def three_types():
    cells, bulk = planted(300, 3)
    cells.obs["plate"] = np.where(np.arange(300) % 2, "left", "right")
    cells.obs["batch"] = np.where(cells.obs["type"] == "type 0", "lone", cells.obs["plate"])
    return cells, bulk


@pytest.fixture(scope="module")
def run(three_types):
    """A job with its parameters and all its draws."""
    sources, _ = Sources.split(cells=three_types[0], bulk=three_types[1])
    parameters = Parameters(
        samples=3, scales=[0, 2], resolutions=[0.2, 3], group_by="type", sample_by="batch"
    )
    job = shape.prepare("cluster", sources.read(), parameters, Context())
    return job, parameters, shape.run_block(job, parameters, range(parameters.n_draws))


@pytest.mark.parametrize(("n_cells", "n_types", "depth_sd"), [(120, 2, 0.3), (600, 6, 0.7)])
def test_clear_types_are_recommended(n_cells, n_types, depth_sd):
    cells, bulk = planted(n_cells, n_types, depth_sd)
    result = steadycell.cluster(cells, bulk, **QUICK)
    assert adjusted_rand_score(cells.obs["type"], result.tables["cells"]["cluster"]) > 0.98
    assert f"gives {n_types} clusters" in result.headline
    assert result.tables["settings"]["recommended"].sum() == 1
    assert result.tables["methods"]["recommended"].sum() == 1


def test_more_types_than_ten_pcs_can_hold_are_recommended():
    cells, bulk = planted(1000, 20)
    grid = {"n_pcs": 20, "pc_counts": [20], "neighbor_counts": [20], "resolutions": [0.8]}
    result = steadycell.cluster(cells, bulk, methods=["louvain"], **QUICK, **grid)
    assert "gives 20 clusters, all stable" in result.headline


@pytest.mark.parametrize(("n_cells", "depth_sd"), [(20, 0.3), (400, 0), (500, 1)])
def test_nothing_is_recommended_without_structure(n_cells, depth_sd):
    result = steadycell.cluster(*planted(n_cells, 1, depth_sd, depth=800), **QUICK)
    settings = result.tables["settings"]
    assert result.headline.startswith("Nothing is recommended")
    assert not settings[["recommended", "finest_stable"]].any(axis=None)
    assert not result.tables["methods"]["recommended"].any()
    assert settings["shown"].equals(settings["default"])
    assert depth_sd < 1 or settings["split_by_depth"].any()


def test_scores_are_equation_19_on_samples_that_the_user_can_draw(run, three_types):
    job, parameters, draws = run
    model, recipe = job.prepared.model, Recipe("louvain", parameters.grid[-1])
    real, scores = job.prepared.sweep.labels[-1], []
    for sample in range(3):
        pcs = principal_components(model.draw(sample, scale=1, seed=0), 20).scores
        scores.append(agreement(overlaps(real, cluster_all(pcs, [recipe], [0, sample, 3])[recipe])))
    row = shape.summarise(job, parameters, draws).tables["settings"].iloc[-1]
    np.testing.assert_allclose(row[["ari", "nmi", "jaccard", "fmi"]].tolist(), np.mean(scores, 0))
    assert row["score"] == pytest.approx(np.mean(scores))
    assert row["score"] < 0.9


def test_a_stored_job_gives_the_same_draws_in_any_order(run, tmp_path):
    job, parameters, draws = run
    records.save(job, tmp_path / "job.npz")
    stored = records.load(tmp_path / "job.npz")
    again = shape.run_block(stored, parameters, list(draws)[::-1])
    first, second = (
        shape.summarise(job, parameters, draws),
        shape.summarise(stored, parameters, again),
    )
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("index", range(5))
def test_any_single_draw_gives_every_table(run, index):
    job, parameters, draws = run
    whole, part = (shape.summarise(job, parameters, d) for d in (draws, {index: draws[index]}))
    assert part.partial
    assert {n: list(t) for n, t in part.tables.items()} == {
        n: list(t) for n, t in whole.tables.items()
    }
    assert (part.facts["recommended_setting"] is None) == (index > 0)
    json.dumps(part.to_json(), allow_nan=False)
    for table in part.tables.values():
        table.to_parquet()


def test_another_setting_is_shown_without_a_rerun(run):
    job, parameters, draws = run
    finest = parameters.model_copy(update={"show_setting": len(parameters.grid)})
    result = shape.summarise(job, finest, draws)
    clusters, cells = result.tables["clusters"], result.tables["cells"]
    assert (
        len(clusters)
        == cells["cluster"].nunique()
        == result.tables["settings"]["n_clusters"].iloc[-1]
        > 3
    )
    np.testing.assert_allclose(clusters["jaccard_donor"], clusters["jaccard_mean"])
    assert clusters["fate"].notna().equals(clusters["jaccard_mean"] < 0.75)
    assert clusters["jaccard_seed"].mean() > clusters["jaccard_donor"].mean()
    own = result.tables["own_clusters"]
    assert (own["jaccard_mean"] > 0.98).all()
    assert (own["jaccard_shown"] < 0.9).all()


def test_samples_are_counted_in_clusters_and_do_not_split_them(run, three_types):
    result = shape.summarise(*run)
    cells, batch = result.tables["cells"], three_types[0].obs["batch"].to_numpy()
    mix = result.tables["sample_mix"].pivot(index="cluster", columns="sample", values="n_cells")
    np.testing.assert_array_equal(mix, pd.crosstab(cells["cluster"], batch))
    assert result.facts["one_sample_clusters"] == list(set(cells["cluster"][batch == "lone"]))
    assert "Beware of batches" in result.headline
    assert result.tables["clusters"]["jaccard_donor"].min() > 0.98


def test_the_papers_study_has_its_methods_scales_and_settings():
    result = steadycell.cluster(*planted(150, 3), study="paper", samples=2, n_clusters=3, workers=1)
    curves = result.tables["curves"]
    assert len(curves) == 7 * 10 * 4
    assert len(result.tables["settings"]) == 27
    assert ((curves["low"] <= curves["mean"]) & (curves["mean"] <= curves["high"])).all()
    assert (result.tables["methods"]["area"] > 0.9).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group_by": "kind"}, "no annotation 'kind'"),
        ({"group_by": "type", "subset_by": "type", "subset_levels": ["type 0"]}, "fewer than two"),
        ({"n_clusters": 200}, "at most 150"),
        ({"show_setting": 21}, "from 1 to 20"),
        ({"methods": ["dbscan"]}, "louvain"),
    ],
)
def test_refusals_name_their_cause(three_types, settings, message):
    with pytest.raises(InputError, match=message):
        steadycell.cluster(*three_types, **settings)


def test_ward_is_refused_past_its_size():
    cells, bulk = planted(15_001, 2, n_genes=20)
    with pytest.raises(InputError, match=r"Ward takes at most 15,000 cells.*kmeans, gmm\."):
        steadycell.cluster(cells, bulk, study="paper")


def test_the_five_cell_lines_are_recommended(shared):
    cells = anndata.read_h5ad(shared / "data/mixology/celseq2_5cl.h5ad")
    cells = cells[cells.obs["demuxlet_cls"] == "SNG"].copy()
    bulk = shared / "data/bulk/lymphoblastoid_129.csv.gz"
    result = steadycell.cluster(cells, bulk, sample_by="plate", **QUICK)
    assert result.facts["recommended_setting"] is not None
    assert adjusted_rand_score(cells.obs["cell_line"], result.tables["cells"]["cluster"]) >= 0.95


def test_in_blood_t_cells_change_sides_and_b_cells_and_monocytes_do_not(shared):
    cells = anndata.read_h5ad(shared / "data/pbmc/sc.h5ad")
    grid = {"pc_counts": [10], "neighbor_counts": [20], "resolutions": [0.1]}
    options = QUICK | grid | {"samples": 25, "scales": [1], "methods": ["louvain"]}
    scores = steadycell.cluster(cells, shared / "data/pbmc/bulk.csv.gz", **options).tables["cells"]
    by_type = scores.select_dtypes("number").groupby(cells.obs["cell_type"].to_numpy()).mean()
    t_cells = by_type.index.str.startswith(("CD4+", "CD8+"))
    assert t_cells[by_type["stability"].argmin()]
    assert t_cells[by_type["entropy_stability"].argmin()]
    assert t_cells[by_type["default_stability"].argsort()[:3]].all()
    steady = by_type.loc[["CD19+ B", "CD14+ Monocyte"], ["stability", "entropy_stability"]]
    assert (steady > 0.98).all(axis=None), steady
