import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import steadycell
from steadycell.analyses.subsample.selection import recommend
from steadycell.errors import InputError
from tests.clustering.planted import planted


def subsample(cells, **settings):
    return steadycell.subsample(cells, **{"samples": 10, "workers": 1, **settings})


@pytest.fixture
def cells():
    return planted(240, 3)[0]


@pytest.mark.parametrize(
    ("n_cells", "n_types", "depth_sd"), [(80, 2, 0.3), (900, 2, 0.8), (900, 15, 0.3)]
)
def test_clear_types_are_recommended(n_cells, n_types, depth_sd):
    cells = planted(n_cells, n_types, depth_sd)[0]
    result = subsample(cells)
    assert adjusted_rand_score(cells.obs["type"], result.tables["cells"]["cluster"]) > 0.98
    assert f"its {n_types} clusters hold" in result.headline


@pytest.mark.parametrize(("n_cells", "depth_sd"), [(20, 0.3), (500, 0), (700, 1)])
def test_nothing_is_recommended_without_structure(n_cells, depth_sd):
    result = subsample(planted(n_cells, 1, depth_sd, depth=800)[0])
    assert result.headline.startswith("No resolution is recommended")
    assert not result.tables["resolutions"]["recommended"].any()
    assert result.facts["shown_resolution"] == 0.8
    assert any("stable, but passed over" in note for note in result.notes) == (depth_sd == 1)


def test_the_largest_stable_resolution_wins_even_past_an_unstable_one():
    least, eligible = np.array([1, 0.9, 0.5, 0.75, 0.74]), np.arange(5) > 0
    assert recommend(least, eligible, 0.75).tolist() == [False, False, False, True, False]
    assert not recommend(least, eligible, 0.95).any()


def test_the_sweep_agrees_with_scstability(shared):
    folder = shared / "oracles/subsample"
    cells = planted(1000, 1, n_genes=20)[0]
    cells.obsm["X_pca"] = pd.read_csv(folder / "pca.csv.gz", index_col=0).to_numpy()
    result = subsample(cells, resolutions=[0.2, 0.4, 0.8, 1.2], samples=20)
    found = result.tables["resolutions"].set_index("resolution")
    expected = pd.read_csv(folder / "sweep_summary.csv").groupby("resolution")
    # The allowances are those that the peer needs between its own seeds.
    allowances = {"min_cluster_stability": 0.1, "median_cluster_stability": 0.03}
    for column, allowance in allowances.items():
        low, high = expected[column].min() - allowance, expected[column].max() + allowance
        assert found[column].between(low, high).all(), found[column]
    assert (found["n_clusters"] - expected["n_clusters"].max()).abs().max() <= 1
    assert result.facts["recommended_resolution"] in (0.2, 0.8)
    assert found["min_cluster_stability"].between(found["min_low"], found["min_high"]).all()
    assert found["recommended_share"].sum() == pytest.approx(1)


def test_the_five_cell_lines_are_highly_stable(shared):
    cells = anndata.read_h5ad(shared / "data/mixology/celseq2_5cl.h5ad")
    cells = cells[cells.obs["demuxlet_cls"] == "SNG"].copy()
    result = subsample(cells, group_by="cell_line", samples=20)
    clusters = result.tables["clusters"]
    chosen = clusters[clusters["resolution"] == result.facts["recommended_resolution"]]
    assert chosen["band"].tolist() == result.tables["own_clusters"]["band"].tolist()
    assert chosen["band"].tolist() == ["highly stable"] * 5
    assert adjusted_rand_score(cells.obs["cell_line"], result.tables["cells"]["cluster"]) >= 0.95


def test_a_resolution_scores_the_same_whatever_is_tried_beside_it(cells):
    alone, among = (subsample(cells, resolutions=r, show_resolution=2) for r in ([2], [0.1, 2, 3]))
    pd.testing.assert_frame_equal(alone.tables["cells"], among.tables["cells"])
    assert alone.tables["cells"]["stability"].mean() < 0.95


def test_the_files_embedding_is_used_and_an_integrated_one_is_offered(cells):
    random, halves = np.random.default_rng(0), np.arange(cells.n_obs) % 2
    cells.obsm["X_pca"] = random.normal(size=(cells.n_obs, 8)) + 10 * halves[:, None]
    cells.obsm["X_harmony"] = random.normal(size=(cells.n_obs, 8))
    cells.obs["batch"] = np.where(halves, "a", "b")
    result = subsample(cells, sample_by="batch")
    assert adjusted_rand_score(halves, result.tables["cells"]["cluster"]) == 1
    assert result.facts["one_sample_clusters"] == ["0", "1"]
    assert any("one sample" in note and "X_harmony" in note for note in result.notes)
    assert subsample(cells, embedding="X_harmony").facts["recommended_resolution"] is None
    assert subsample(cells, embedding="counts").facts["n_clusters"] == 3


def test_own_clusters_that_cut_across_the_data_are_not_found_again(cells):
    kind, odd = cells.obs["type"].to_numpy(), np.arange(cells.n_obs) % 2 == 1
    cells.obs["mine"] = np.where((kind == "type 0") & odd, "made up", kind)
    cells.obs.loc[cells.obs_names[:10], "mine"] = None
    result = subsample(cells, group_by="mine")
    own = result.tables["own_clusters"].set_index("group")
    assert (own["jaccard_mean"] > 0.75).to_dict() == {
        "made up": False,
        "type 0": False,
        "type 1": True,
        "type 2": True,
    }
    assert own.loc["made up", "merges_with"] == "type 0"
    assert result.tables["cells"]["own_stability"].isna().sum() == 10
    assert any(note.startswith("10 cells have none") for note in result.notes)


def test_scores_go_into_a_copy_of_the_users_object(cells, tmp_path):
    subsample(cells, group_by="type").to_adata(cells).write_h5ad(tmp_path / "scored.h5ad")
    scored = anndata.read_h5ad(tmp_path / "scored.h5ad")
    assert adjusted_rand_score(scored.obs["type"], scored.obs["subsample_cluster"]) == 1
    assert list(cells.obs) == ["type"]


@pytest.mark.filterwarnings("error")
def test_one_subsample_leaves_the_other_cells_without_a_score(cells):
    assert subsample(cells, samples=1).tables["cells"]["stability"].isna().sum() == 48


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"embedding": "X_scvi"}, "no embedding 'X_scvi'. Choose from: 'counts'"),
        ({"fraction": 0.3, "n_neighbors": 80}, "72 cells, too few for 80"),
        ({"show_resolution": 0.7}, "must be one of"),
        ({"resolutions": [0]}, "greater than 0"),
    ],
)
def test_refusals_name_their_cause(cells, settings, message):
    with pytest.raises(InputError, match=message):
        subsample(cells, **settings)
