from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import steadycell
from steadycell.plots import cluster, subsample
from tests.clustering.planted import planted

MARKUP = "<a href='x'>%{x}"


@pytest.fixture(scope="module")
def results():
    cells, bulk = planted(200, 3)
    cells.obs["mine"] = cells.obs["type"].replace("type 0", MARKUP)
    options = {"samples": 3, "group_by": "mine", "sample_by": "mine", "workers": 1}
    return {
        "cluster": steadycell.cluster(cells, bulk, scales=[0, 1], resolutions=[0.1, 3], **options),
        "subsample": steadycell.subsample(cells, show_resolution=1.6, **options),
    }


@pytest.mark.parametrize("analysis", ["cluster", "subsample"])
def test_every_column_is_explained_and_users_text_stays_text(results, analysis):
    result, plots = results[analysis], import_module(f"steadycell.plots.{analysis}")
    assert {column for table in result.tables.values() for column in table} <= set(plots.COLUMNS)
    figures = plots.table_figures(result)
    assert {"clusters", "pairs", "own_clusters", "sample_mix"} <= set(figures)
    for figure in figures.values():
        assert figure.layout.meta["caption"]
        assert "<a href" not in str(figure.to_dict())


def test_the_heat_map_puts_each_setting_in_its_place(results):
    settings = results["cluster"].tables["settings"].set_index("setting")
    heat = cluster.table_figures(results["cluster"])["settings"].data[0]
    for row, column in np.ndindex(heat.z.shape):
        setting = settings.loc[int(heat.customdata[row][column][0])]
        assert heat.y[row] == f"{setting['n_pcs']} PCs, {setting['n_neighbors']} neighbours"
        assert float(heat.x[column]) == setting["resolution"]
        assert f"{setting['n_clusters']} clusters" in heat.text[row][column]
        assert ("recommended" in heat.text[row][column]) == setting["recommended"]


def test_curves_show_each_method_in_each_metric(results):
    lines = [t for t in cluster.curves_plot(results["cluster"]).data if t.mode != "none"]
    curves = results["cluster"].tables["curves"].query("metric == 'fmi' and method == 'kmeans'")
    assert len(lines) == 4 * 5
    np.testing.assert_array_equal(lines[-1].y, curves["mean"])


def test_each_cluster_shown_has_a_dot_that_names_it(results):
    figure = subsample.table_figures(results["subsample"])["clusters"]
    dots = {
        name: x
        for trace in figure.data
        if trace.mode == "markers"
        for (name,), x in zip(trace.customdata, trace.x, strict=True)
    }
    shown = results["subsample"].tables["clusters"].query("resolution == 1.6")
    assert dots == dict(zip(shown["cluster"], shown["jaccard_mean"], strict=True))


def test_both_scores_are_on_the_map_whatever_its_order(results):
    cells = results["cluster"].tables["cells"]
    embedding = pd.DataFrame({"cell": cells["cell"], "x": cells["cluster"].cat.codes, "y": 0})[::-1]
    figures = replace(results["cluster"], viewer=lambda *_: embedding).figures
    assert {"umap_stability", "umap_entropy"} <= set(figures)
    assert [set(trace.x) for trace in figures["umap"].data] == [{0}, {1}, {2}]
