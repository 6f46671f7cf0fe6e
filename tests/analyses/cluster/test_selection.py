import numpy as np
import pandas as pd
import pytest
from scipy import stats

from steadycell.analyses.cluster.parameters import PAPER_SCALES, Parameters
from steadycell.analyses.cluster.selection import curves_table, methods_table, settings_table
from steadycell.clustering.sweep import Sweep

GRID = Parameters(pc_counts=[10], neighbor_counts=[20], resolutions=[0.1, 0.2, 0.4, 0.8])


def marked(scores, weakest, by_depth=(False,) * 4):
    """The cluster counts of the recommended and the finest stable of 1, 2, 3 and 4 clusters."""
    sweep = Sweep(np.arange(12) % np.arange(1, 5)[:, None], np.array(by_depth), pd.DataFrame())
    jaccard = np.where(np.tri(4), np.array(weakest)[:, None], np.nan)
    draw = {"agreement": np.tile(scores, (4, 1)).T, "jaccard": jaccard}
    table = settings_table(sweep, GRID, [draw])
    return [table["n_clusters"][table[mark]].tolist() for mark in ("recommended", "finest_stable")]


def test_the_best_mean_wins_but_never_one_cluster():
    assert marked([1, 0.95, 0.9, 0.6], [1, 0.9, 0.75, 0.3]) == [[2], [3]]


def test_of_equal_settings_the_finer_wins():
    assert marked([1, 1, 1, 0.6], [1, 1, 1, 0.3]) == [[3], [3]]


def test_nothing_wins_if_no_weakest_cluster_is_stable():
    assert marked([1, 0.95, 0.9, 0.6], [1, 0.74, 0.7, 0.3]) == [[], []]


def test_a_cut_by_depth_never_wins():
    assert marked([1, 0.9, 0.95, 0.6], [1, 0.9, 0.9, 0.3], [False, False, True, False]) == [
        [2],
        [2],
    ]


def test_curves_have_the_confidence_interval_of_the_mean():
    values = np.random.default_rng(0).uniform(0.5, 0.7, (9, 2, 4))
    curves = curves_table(["slm", "ward"], {1.0: [{"methods": draw} for draw in values]})
    row = curves.query("method == 'ward' and metric == 'nmi'").iloc[0]
    expected = stats.ttest_1samp(values[:, 1, 1], 0).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(expected)


def test_a_method_wins_by_its_area_and_not_by_the_mean_of_its_points():
    names = ["louvain", "slm", "leiden"]
    points = {0: [0.9, 0.7, 1], 0.1: [0.9, 0.7, 1], 2: [0.4, 0.7, 1]}
    draws = {scale: [{"methods": np.tile(row, (4, 1)).T}] for scale, row in points.items()}
    labels = np.array([[0, 1], [0, 1], [0, 0]])
    table = methods_table(names, labels, curves_table(names, draws), has_structure=True)
    np.testing.assert_allclose(table["area"], [(0.09 + 1.9 * 0.65) / 2, 0.7, 1])
    assert table["recommended"].tolist() == [False, True, False]


@pytest.mark.parametrize("study", ["quick", "paper"])
def test_every_scale_comes_before_any_repeats_and_more_samples_only_append(study):
    few, many = (Parameters(samples=n, study=study) for n in (15, 30))
    draws = [many.draw(index) for index in range(many.n_draws)]
    assert sorted(draw.scale for draw in draws[:10]) == list(PAPER_SCALES)
    assert draws[: few.n_draws] == [few.draw(index) for index in range(few.n_draws)]
    assert [draw.sample for draw in draws if "donor" in draw.sources] == list(range(30))
    assert len(set(draws)) == len(draws)
