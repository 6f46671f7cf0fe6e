import numpy as np
import pandas as pd
import pytest

from steadycell.plots.style import MUTED
from steadycell.plots.umap import umap_figure, umap_pair


@pytest.fixture
def embedding():
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    return pd.DataFrame({"cell": [f"c{i}" for i in range(60)], "x": x, "y": y})


def layers(figure):
    return [trace for trace in figure.data if trace.type == "scattergl"]


@pytest.mark.parametrize(
    "values",
    [
        None,
        pd.Series(["a", "b", None] * 20),
        pd.Series([True, False] * 30),
        pd.Series([np.nan, *range(59)]),
        pd.Series([0.0] * 60),
        pd.Series([np.nan] * 60),
    ],
)
def test_each_cell_is_drawn_once_at_its_place(embedding, values):
    traces = layers(umap_figure(embedding, values, title="Cells"))
    rows = np.concatenate([trace.customdata for trace in traces])
    assert sorted(rows) == list(range(60))
    drawn = np.concatenate([trace.x for trace in traces])
    np.testing.assert_allclose(drawn, embedding["x"].to_numpy()[rows], rtol=1e-6)


def test_labels_stay_text_and_unlabelled_cells_are_grey(embedding):
    values = pd.Series(["<b>a</b>", None] * 30)
    unlabelled, labelled = layers(umap_figure(embedding, values, title="Cells"))
    assert unlabelled.marker.color == MUTED
    assert labelled.name == "&lt;b&gt;a&lt;/b&gt;"
    assert list(labelled.customdata) == list(range(0, 60, 2))


@pytest.mark.parametrize(("usual", "rare"), [(0.0, 1.0), (1.0, 0.0)])
def test_unusual_values_are_drawn_last(embedding, usual, rare):
    values = pd.Series([rare] * 5 + [0.5] * 10 + [usual] * 45)
    traces = layers(umap_figure(embedding, values, title="Cells"))
    assert [values[trace.customdata[0]] for trace in traces] == [usual, 0.5, rare]


def test_a_pair_gives_one_value_one_colour_in_both_panels(embedding):
    real, synthetic = pd.Series([0.0, 1.0] * 30), pd.Series([1.0, 5.0] * 30)
    figure = umap_pair(embedding, embedding, real, synthetic, names=("Real", "New"), title="Gene")
    low, one, one_beside, high = layers(figure)
    assert (one.xaxis, one_beside.xaxis) == (None, "x2")
    assert one.marker.color == one_beside.marker.color
    assert len({low.marker.color, one.marker.color, high.marker.color}) == 3
